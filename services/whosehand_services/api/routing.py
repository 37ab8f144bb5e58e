"""Routes whose type annotations both check the request and describe it in OpenAPI."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from flask import Response, request
from pydantic import ValidationError
from werkzeug.exceptions import RequestEntityTooLarge

from whosehand.errors import TooLarge, UsageError
from whosehand.records.base import Record, explain
from whosehand.settings import MAX_JSON_BYTES
from whosehand_services.access import require_token

PREFIX = "/api/v1"

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Route:
    """One route of the API. A view may take `body` and `query`, each a record, beside the parts of its path."""

    method: str
    path: str
    view: Callable[..., Record | Response]
    status: int = 200
    upload: bool = False
    """The body is a scan, which the view reads itself."""
    idempotency_key: bool = False

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.view)

    def serve(self, **given: Any) -> Response:
        require_token(write=self.method != "GET")
        try:
            if "query" in self.hints:
                given["query"] = self.hints["query"].model_validate(request.args.to_dict())
            if "body" in self.hints:
                request.max_content_length = MAX_JSON_BYTES
                given["body"] = self.hints["body"].model_validate_json(request.get_data() or b"{}")
        except ValidationError as error:
            raise UsageError(explain(error)) from None
        except RequestEntityTooLarge:
            raise TooLarge(
                f"The request is past the limit of {MAX_JSON_BYTES // 2**20} MiB. Send smaller jobs."
            ) from None
        answer = self.view(**given)
        if isinstance(answer, Response):
            return answer
        return Response(answer.model_dump_json(), self.status, mimetype="application/json")


class Routes(list[Route]):
    """A module's routes. Calling it gives the decorator that adds one."""

    def __call__(self, method: str, path: str, **traits: Any) -> Callable[[F], F]:
        def add(view: F) -> F:
            self.append(Route(method, path, view, **traits))
            return view

        return add
