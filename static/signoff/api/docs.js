(() => {
  "use strict";

  const root = document.getElementById("docs");
  // Swagger UI's own dark theme.
  document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
  SwaggerUIBundle({
    domNode: root,
    url: root.dataset.schema,
    deepLinking: true,
    defaultModelsExpandDepth: 0,
    validatorUrl: null,
    // So that "Try it out" works for whoever is signed in.
    requestInterceptor: (request) => {
      request.headers["X-CSRFToken"] = root.dataset.csrf;
      return request;
    },
  });
})();
