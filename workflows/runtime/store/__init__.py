"""The engine's own reads and writes, as prepared SQL on Django's connection. All other code uses the ORM."""
