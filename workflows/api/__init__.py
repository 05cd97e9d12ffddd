"""The HTTP API's shared parts, the instance routes and live events."""
