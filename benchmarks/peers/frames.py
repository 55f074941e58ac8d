"""Polars, DuckDB and Arrow, which join strings."""

import importlib
from typing import Any

import numpy as np

from peers.base import Form, Peer, Tensor
from support.harness import Array, Call


class Frames(Peer):
    """A form gives the keys that occur, and their strings. Putting those in order is not timed."""

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(False)
        names = "pyarrow", "pyarrow.compute", "polars", "duckdb"
        modules: list[Any] = list(map(importlib.import_module, names))
        self.arrow, self.compute, self.polars, self.duckdb = modules

    def upload_operands(self, call: Call) -> list[Tensor]:
        words, ids, _ = map(np.asarray, call.operands)
        strings = self.arrow.array(words.tolist(), self.arrow.binary()).cast(self.arrow.string())
        table = self.arrow.table({"word": strings, "key": ids, "place": np.arange(len(ids))})
        frame, database = self.polars.from_arrow(table), self.duckdb.connect()
        database.from_arrow(table).create("items")
        return [table, frame.set_sorted("key") if (np.diff(ids) >= 0).all() else frame, database]

    def forms(self, call: Call) -> list[Form]:
        if call.op != "unsorted_segment_join":
            return []
        separator, ids = call.attributes["separator"].strip('"'), np.asarray(call.operands[1])
        keys, is_sorted = (
            np.arange(call.operands[2] + 1, dtype=ids.dtype),
            (np.diff(ids) >= 0).all(),
        )

        def by_arrow(table: Tensor, *_: object) -> Tensor:
            table = table if is_sorted else table.select(["word", "key"]).sort_by("key")
            offsets = table["key"].to_numpy().searchsorted(keys).astype(np.int32)
            lists = self.arrow.ListArray.from_arrays(offsets, table["word"].chunk(0))
            return {"key": keys[:-1], "word": self.compute.binary_join(lists, separator)}

        def by_polars(_: object, frame: Tensor, __: object) -> Tensor:
            return frame.group_by("key").agg(self.polars.col("word").str.join(separator))

        def by_duckdb(_: object, __: object, database: Tensor) -> Tensor:
            query = "SELECT key, string_agg(word, ? ORDER BY place) AS word FROM items GROUP BY key"
            return database.sql(query, params=[separator]).to_arrow_table()

        return [by_arrow, by_polars, by_duckdb]

    def flatten(self, call: Call, found: Tensor) -> list[Array]:
        joined = np.full(call.operands[2], b"", object)
        joined[np.asarray(found["key"])] = [each.encode() for each in np.asarray(found["word"])]
        return [joined]
