"""What the OpenAPI document says of every route."""

from drf_spectacular.openapi import AutoSchema


class RouteSchema(AutoSchema):
    pass
