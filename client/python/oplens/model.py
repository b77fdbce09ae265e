"""The questions about one model."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, Union

from . import messages
from .results import Items

if TYPE_CHECKING:
    from .client import Client

Path = Union[str, "os.PathLike[str]"]
Item = TypeVar("Item")


def name_of(model: Path) -> str:
    """A file here keeps its meaning if the program changes folder. Other text may be a name on a server."""
    is_here = not isinstance(model, str) or os.path.isfile(model.partition("#")[0]) or os.path.isfile(model)
    is_here = is_here or any(os.path.isfile(os.path.join(model, f"saved_model.{end}")) for end in ("pb", "pbtxt"))
    return os.path.join(os.getcwd(), model) if is_here else os.fspath(model)


def _listed(value: Path | Sequence[Path]) -> list[Path]:
    return [value] if isinstance(value, (str, os.PathLike)) else list(value)


class Model:
    """Made by `open`. Answers follow the file as it changes.

    A backend is a name such as "xnnpack", a stack such as "A+B", or a profile's path. A method's further keywords are
    fields of its request.
    """

    def __init__(
        self, client: Client, name: str, input_shapes: Mapping[str, Sequence[int]], sources: Sequence[Path]
    ) -> None:
        self.client = client
        self.name = name
        self._subject: dict[str, object] = {"model": name}
        if input_shapes:
            self._subject["input_shapes"] = [{"name": key, "dims": list(dims)} for key, dims in input_shapes.items()]
        self._sources = [name_of(source) for source in _listed(sources)]

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def __repr__(self) -> str:
        info = self.info()
        return f"<oplens.Model {self.name!r}: {info.format}, {info.node_count} nodes>"

    def _repr_svg_(self) -> str:
        return self.svg()

    def call(self, method: str, **request: object) -> dict[str, Any]:
        """Any method that takes a model, with protobuf JSON."""
        return self.client.call(method, **{**self._subject, **request})

    def _items(self, method: str, key: str, convert: Callable[[Any], Item], **request: object) -> Items[Item]:
        # Holds this object, and with it the file that a model's bytes were written to.
        def pages(model: Model) -> Iterator[Item]:
            yield from model.client.items(method, key, convert, **{**model._subject, **request})

        return Items(pages(self))

    def _joined(self, method: str, **request: object) -> dict[str, Any]:
        pages = self.client.pages(method, **{**self._subject, **request})
        joined = next(pages)
        for page in pages:
            for key, value in page.items():
                if isinstance(value, list):
                    joined[key] += value
        return {**joined, "nextPageToken": ""}

    def info(self) -> messages.Model:
        """Its format, inputs and outputs, op counts, faults and costs."""
        return messages.Model(self.call("GetModel"))

    def node(self, node: str) -> messages.Node:
        """By its `address`, such as "0:3", or its name."""
        return messages.Node(self.call("GetNode", node=node))

    def nodes(
        self, *, op: str | Sequence[str] = (), classes: str | Sequence[str] = (), name: str = "", scope: str = ""
    ) -> Items[messages.Node]:
        """Its operators. `name` is a regular expression."""
        wanted = {"ops": _listed(op), "classes": _listed(classes), "name_pattern": name, "scope": scope}
        return self._items("ListNodes", "nodes", messages.Node, filter=wanted, view="NODE_VIEW_FULL")

    def origins(self, **request: object) -> Items[messages.NodeOrigins]:
        """Where each node came from."""
        return self._items("ListOrigins", "nodes", messages.NodeOrigins, sources=self._sources, **request)

    def layers(self, by: str = "macs", **request: object) -> Items[messages.Layer]:
        """The heaviest first, by "macs", "parameters" or "activations"."""
        figure = f"FIGURE_{by.upper()}"
        return self._items("ListLayers", "layers", messages.Layer, by=figure, sources=self._sources, **request)

    def tensor(self, name: str, **request: object) -> messages.GetTensorResponse:
        """A constant's statistics and its first values."""
        return messages.GetTensorResponse(self.call("GetTensor", tensor=name, **request))

    def support(self, backend: Path) -> messages.SupportSummary:
        """What happens to the model on a backend, and why. True only if it runs wholly there."""
        reply = self.call("CheckSupport", backend=backend, omit_nodes=True, sources=self._sources, page_size=1)
        return messages.SupportSummary(reply["summary"])

    def verdicts(self, backend: Path) -> Items[messages.NodeVerdict]:
        """The same for each node."""
        return self._items("CheckSupport", "nodes", messages.NodeVerdict, backend=backend, sources=self._sources)

    def requirements(self, **request: object) -> messages.FindRequirementsResponse:
        """The oldest release of each runtime that runs it."""
        return messages.FindRequirementsResponse(self.call("FindRequirements", **request))

    def diff(self, baseline: Path, **request: object) -> messages.DiffModelsResponse:
        """What changed since `baseline`."""
        return messages.DiffModelsResponse(self._joined("DiffModels", baseline=name_of(baseline), **request))

    def check(
        self, backends: Path | Sequence[Path] = (), *, policy: Path | None = None, baseline: Path | None = None
    ) -> messages.CheckModelResponse:
        """The gate of `oplens check`. True only if it passes."""
        request: dict[str, object] = {"backends": _listed(backends), "sources": self._sources}
        if policy is not None:
            request["policy_name"] = os.path.abspath(policy)
        if baseline is not None:
            request["baseline"] = name_of(baseline) or os.getcwd()  # Empty text must not pass for no baseline.
        return messages.CheckModelResponse(self._joined("CheckModel", **request))

    def assert_runs_on(
        self, backends: Path | Sequence[Path], *, policy: Path | None = None, baseline: Path | None = None
    ) -> None:
        """For a test: raises AssertionError, with the findings, unless `check` passes."""
        __tracebackhide__ = True  # pytest then points at the caller.
        most_shown = 20
        result = self.check(backends, policy=policy, baseline=baseline)
        if result.passed:
            return
        failed = [finding for finding in result.findings if finding.standing == "STANDING_FAILED"]
        lines = [f"{self.name}: " + "; ".join(f"{c.name}: {c.summary}" for c in result.checks if c.failed_count)]
        for finding in failed[:most_shown]:
            place = next((f"{o.file}:{o.line}" if o.file else o.name for o in finding.origins), "")
            node = f"{finding.node} {finding.op}" if finding.node else "the model"
            lines.append(f"  {node}: {finding.message} [{finding.rule}]{place and ' from '}{place} {finding.hint}")
        lines += [f"  and {len(failed) - most_shown} more"] if len(failed) > most_shown else []
        printable = ("".join(c if c.isprintable() else repr(c)[1:-1] for c in line.rstrip()) for line in lines)
        raise AssertionError("\n".join(printable))

    def svg(self, backend: Path = "", **request: object) -> str:
        """A picture, coloured by a backend's verdicts if one is given."""
        pages = self._joined("ExportModel", format="PICTURE_FORMAT_SVG", backend=backend, **request)
        return "".join(pages["chunks"])

    def watch(self) -> Iterator[messages.WatchModelResponse]:
        """Yields at once, and then whenever the model changes."""
        for state in self.client._process.stream("WatchModel", {"model": self.name}):
            yield messages.WatchModelResponse(state)
