"""The three things that `impute` can do: fit and fill, draw several tables, or apply a saved model."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wideimpute.cli import summary
from wideimpute.cli.impute_options import Checks, Draws, Models
from wideimpute.cli.terminal import progress_bar, say
from wideimpute.data.table import Table
from wideimpute.errors import EmptySamplesWarning, InputError, NewRowsWarning, listed, option
from wideimpute.files import read_table, write_table
from wideimpute.files.chunks import plan_chunks
from wideimpute.files.options import ReadOptions
from wideimpute.files.results import (
    check_result_paths,
    numbered,
    others_numbered_alike,
    write_frame,
    write_long,
    write_mask,
)
from wideimpute.files.summary import input_paths
from wideimpute.files.writing import check_destination, check_output, default_output
from wideimpute.imputation.imputer import WideImputer
from wideimpute.imputation.methods import resolve
from wideimpute.imputation.methods.base import Method
from wideimpute.imputation.multiple import multiple_impute
from wideimpute.imputation.partitions import binding_subject
from wideimpute.imputation.saving.archive import check_savable
from wideimpute.imputation.summary import summarise
from wideimpute.report.imputation_text import findings, on_blocks, on_mechanism


@dataclass(frozen=True)
class Job:
    path: Path
    output: Path | None
    settings: dict[str, Any]
    """The parameters of `WideImputer`."""
    checks: Checks
    draws: Draws
    models: Models
    reading: ReadOptions
    quiet: bool

    def run(self) -> None:
        self._check_options()
        model = self.models.model
        imputer = WideImputer.load(model, n_jobs=self.settings["n_jobs"]) if model else None
        if imputer is not None and self._apply_in_chunks(imputer):
            return
        source = self._read(imputer)
        outputs = self._check_outputs(source)
        say(*summary.reading_lines(source), quiet=self.quiet)
        extras = self.checks.report, self.checks.diagnostics, self.checks.uncertainty, self.models.save_model
        if not source.shape[1] and (self.draws.imputations or any(extras)):
            raise InputError(
                f"{self.path}: no feature has enough observed values to model; see --min-observed"
            )
        if self.draws.imputations:
            filled = self._draw(source, self.draws.imputations, outputs)
        elif imputer is not None:
            filled = self._apply(imputer, source, outputs[0])
        else:
            filled = self._fit(source, outputs[0])
        if self.checks.save_mask:
            write_mask(source, filled, self.checks.save_mask)

    def _check_options(self) -> None:
        method, draws, defaults = resolve(self.settings["method"]), self.draws, WideImputer().get_params()
        fitting = {
            name: self.settings[name] != defaults[name]
            for name in ("method", "sweeps", "mechanism", "scale", "bounds")
        }
        single = {
            "report": self.checks.report,
            "diagnostics": self.checks.diagnostics,
            "save_model": self.models.save_model,
            "empty_value": self.settings["empty_value"] is not None,
            "fill_empty_samples": self.settings["fill_empty_samples"],
        }
        if self.models.model:
            _refuse(fitting | single | vars(draws), "cannot be used with --model, which fits nothing")
        if draws.imputations is None:
            _refuse(vars(draws), "needs --imputations")
        else:
            _refuse(single | {"uncertainty": self.checks.uncertainty}, "cannot be used with --imputations")
            if draws.imputations < 1:
                raise InputError(f"--imputations must be at least 1, not {draws.imputations}")
            if not draws.analysis_columns:
                raise InputError(
                    "--imputations needs --analysis-columns: your analysis's outcome, groups and covariates"
                )
        if self.checks.uncertainty and not isinstance(method, Method):
            raise InputError(
                f"--uncertainty needs a regression such as auto: {self.settings['method']} gives no interval"
            )
        if self.models.save_model:
            check_savable(method, self.models.include_training_rows)
        if self.output is not None:
            check_destination(self.output, [self.path])

    def _read(self, imputer: WideImputer | None) -> Table:
        keep_empty = self.settings["empty_value"] is not None
        with progress_bar("Reading", self.quiet):
            return read_table(self.path, keep_empty=keep_empty, model=imputer, **vars(self.reading))

    def _check_outputs(self, source: Table) -> list[Path]:
        draws = self.draws
        if draws.long:
            outputs = [self.output or default_output(self.path, ".csv")]
        else:
            output = self.output or default_output(self.path)
            outputs = numbered(output, draws.imputations) if draws.imputations else [output]
            check_output(source, outputs[0])
        frames = [
            self.checks.diagnostics,
            self.checks.uncertainty,
            draws.trace,
            outputs[0] if draws.long else None,
            self.checks.save_mask,
        ]
        others = [self.checks.report, self.models.save_model, *(() if draws.long else outputs)]
        inputs = [*input_paths(source), *filter(None, [self.models.model])]
        check_result_paths(list(filter(None, frames)), list(filter(None, others)), inputs)
        return outputs

    def _fit(self, source: Table, output: Path) -> Table:
        method, imputer, checks = self.settings["method"], WideImputer(**self.settings), self.checks
        described = bool(checks.report or checks.diagnostics) or (bool(source.gaps.any()) and not self.quiet)
        source.values.flags.writeable = False  # So the imputer needs no copy of its own.
        filled = source
        if source.gaps.any() or described or self.models.save_model or checks.uncertainty:
            # The summary names the empty samples, unless there is to be none.
            with _warnings_shown(not self.quiet), progress_bar("Imputing", self.quiet) as progress:
                filled = imputer.fit_transform(source, progress=progress)
        self._write(filled, output)
        say(summary.filled_line(source, filled, method, output), quiet=self.quiet)
        if described:
            self._describe(source, filled, imputer)
        self._write_uncertainty(source, imputer)
        if self.models.save_model:
            imputer.set_params(layer=self.reading.layer)  # New files are then read as this one was.
            with progress_bar("Saving the model", self.quiet):
                imputer.save(self.models.save_model, include_training_rows=self.models.include_training_rows)
        return filled

    def _write(self, filled: Table, output: Path) -> None:
        with progress_bar("Writing", self.quiet):
            write_table(filled, output)

    def _write_uncertainty(self, source: Table, imputer: WideImputer) -> None:
        if self.checks.uncertainty:
            # Filling these rows has given the warnings already.
            with warnings.catch_warnings(action="ignore"), progress_bar("Finding intervals", self.quiet):
                write_frame(imputer.uncertainty(source), self.checks.uncertainty)

    def _describe(self, source: Table, filled: Table, imputer: WideImputer) -> None:
        with progress_bar("Checking on hidden cells", self.quiet) as progress:
            diagnostics = imputer.diagnose(source.annotation(source.roles.group), progress=progress)
        outcome = summarise(imputer, self.settings["method"], source, filled, diagnostics)
        advice = "This table suits prediction and plots. To find what changed, use wideimpute differential."
        say(*findings(outcome), advice, quiet=self.quiet)
        if self.checks.diagnostics:
            write_frame(diagnostics.round({"r2": 4}).reset_index(), self.checks.diagnostics)
        if self.checks.report:
            from wideimpute.report.imputation_page import save_page

            save_page(outcome, source, filled, self.checks.report)

    def _apply(self, imputer: WideImputer, source: Table, output: Path) -> Table:
        with _warnings_shown(), progress_bar("Imputing", self.quiet):
            filled: Table = imputer.transform(source)
        self._write_uncertainty(source, imputer)
        self._write(filled, output)
        say(summary.filled_line(source, filled, str(self.models.model), output), quiet=self.quiet)
        return filled

    def _apply_in_chunks(self, imputer: WideImputer) -> bool:
        """Fill a large Parquet file a few rows at a time, and tell whether this one could be."""
        output = self.output or default_output(self.path)
        if self.checks.uncertainty or self.checks.save_mask:
            return False
        chunks = plan_chunks(self.path, output, imputer, binding_subject(imputer), self.reading)
        if chunks is None:
            return False
        check_destination(output, [self.path, *filter(None, [self.models.model])])
        say(f"{self.path.name}: {chunks.ends[-1]:,} rows, in {len(chunks.ends)} chunks", quiet=self.quiet)
        tally = summary.Tally()

        def fill(chunk: Table, start: int) -> Table:
            if not start:
                shape, *asides = summary.reading_lines(chunk)
                say(f"First chunk of {shape}", *asides, quiet=self.quiet)
            with _warnings_shown(said=said, where=f"in the chunk that starts at row {start + 1:,}: "):
                filled: Table = imputer.transform(chunk)
            tally.add(chunk, filled)
            return filled

        said: set[str] = set()
        with progress_bar("Imputing", self.quiet) as progress:
            chunks.rewrite(output, fill, progress)
        say(tally.line(str(self.models.model), output), quiet=self.quiet)
        return True

    def _draw(self, source: Table, count: int, outputs: list[Path]) -> Table:
        draws = self.draws
        settings = {name: value for name, value in self.settings.items() if value is not None}
        del settings["fill_empty_samples"]
        with progress_bar("Drawing", self.quiet) as progress:
            tables = multiple_impute(
                source,
                count,
                analysis_columns=draws.analysis_columns,
                donors=draws.donors,
                cluster=draws.cluster,
                progress=progress,
                **settings,
            )
        if draws.long:
            write_long(source, tables, outputs[0])
        else:
            for table, output in zip(tables, outputs, strict=True):
                write_table(table, output)
            if others := [path.name for path in others_numbered_alike(outputs, input_paths(source))]:
                say(f"warning: not of this run, so do not pool them: {listed(others)}")
        if draws.trace:
            write_frame(tables.trace, draws.trace)
        written = f"{outputs[0]} to {outputs[-1].name}" if len(outputs) > 1 else outputs[0]
        lines = [summary.filled_line(source, tables[0], f"{settings['method']}, {count} times", written)]
        lines.append(f"Modelled scale: {tables.scale}.")
        lines += on_blocks(tables.unmeasured, naming=True)
        if settings["mechanism"] == "censored" or settings["method"] == settings["mechanism"] == "auto":
            lines += on_mechanism(tables.mechanism, settings["mechanism"], "draws")
        lines.append("Analyse each table, and combine the results with wideimpute.pool or mice::pool.")
        say(*lines, quiet=self.quiet)
        return tables[0]  # type: ignore[no-any-return]


@contextmanager
def _warnings_shown(
    summary_follows: bool = False, said: set[str] | None = None, where: str = ""
) -> Iterator[None]:
    """Show the warnings that are not yet among those `said`."""
    said = set() if said is None else said
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NewRowsWarning)
        warnings.simplefilter("ignore" if summary_follows else "always", EmptySamplesWarning)
        yield
    messages = [str(warning.message) for warning in caught]
    say(*(f"warning: {where}{message}" for message in messages if message not in said))
    said.update(messages)


def _refuse(options: dict[str, Any], why: str) -> None:
    for name, given in options.items():
        if given:
            raise InputError(f"{option(name)} {why}")
