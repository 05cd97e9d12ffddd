"""An app whose folder holds the templates, static files and translations, so that Django finds them unaided."""
