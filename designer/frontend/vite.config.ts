import { defineConfig } from "vite";

// Two builds share the drawing's components. The viewer goes on every request page, so it runs them on Preact.
export default defineConfig(({ mode }) => {
  const viewer = mode === "viewer";
  const name = viewer ? "viewer" : "designer";
  const alias: Record<string, string> = viewer ? { react: "preact/compat" } : {};
  return {
    base: "./",
    resolve: { alias },
    build: {
      outDir: "../../static/signoff/designer",
      emptyOutDir: !viewer,
      target: "es2023",
      modulePreload: false,
      chunkSizeWarningLimit: 700,
      license: { fileName: `${name}.licenses.txt` },
      rollupOptions: {
        input: viewer ? "src/viewer/main.tsx" : "src/main.tsx",
        output: { entryFileNames: `${name}.js`, assetFileNames: `${name}[extname]`, chunkFileNames: "[name]-[hash].js" },
        onwarn: (warning, warn) => warning.code !== "MODULE_LEVEL_DIRECTIVE" && warn(warning),
      },
    },
  };
});
