import json
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from apps.base import command
from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.outputs import atomic_file
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import BUILTIN
from apps.formats.arguments import add_input_arguments, add_output_arguments, read_input, read_options, write_output
from apps.formats.core.reading import ReadReport, read_notes
from apps.releases.core import crosswalk
from apps.releases.core.deidentifying import Deidentifying, Done, Stopped, in_release_order
from apps.releases.core.destinations import check_destinations
from apps.releases.core.earlier import earlier_notes
from apps.releases.core.leaving_out import LeavingOut, read_ids, stopping_error
from apps.releases.core.summary import Summary
from apps.surrogates.core.keys import Key, load_key, save_key
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS, load_policy
from apps.taggers.arguments import add_tagger_arguments, build_tagging, patients_from, scheme_from
from apps.taggers.core.patients import map_patients

_SPANISH_LABELS = BUILTIN["meddocan"].kinds.keys() - {"HOSPITAL"}


class Command(command.Command):
    help = "Replace the identifiers in notes. The release has new ids, by which it is ordered, and no spans."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("input", type=Path, metavar="INPUT", help="a file, folder or zip in any supported format")
        add("--from-spans", action="store_true", help="replace the spans that the notes carry, and run no tagger")
        add_tagger_arguments(parser)
        add("--policy", default=DEFAULT_POLICY.name, help=f"{', '.join(PRESETS)}, or a JSON file (default: hips)")
        add("--key-file", type=Path, metavar="FILE", help="the secret that fixes the surrogates; made if it is missing")
        add("--answer-key", type=Path, metavar="FILE.jsonl", help="write the confidential record of every replacement")
        add("--crosswalk", type=Path, metavar="FILE", help="write the confidential ids and shifts, as .csv or .xlsx")
        add(
            "--earlier",
            type=Path,
            nargs=3,
            action="append",
            metavar=("NOTES", "RELEASE", "ANSWER_KEY"),
            help="keep the surrogates and ids of an earlier run, given by its three files; once for each run",
        )
        add("--leave-out", action="append", metavar="ID,ID", help="notes to leave out, such as those that failed")
        add("--leave-out-file", type=Path, metavar="FILE", help="the same, with one id a line")
        add("--keep-meta", action="append", metavar="A,B", help="metadata fields to release, with their dates shifted")
        add_output_arguments(parser)
        add_input_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        source, out, key_file = Path(options["input"]), Path(options["out"]), options["key_file"]
        secrets = {"the answer key": options["answer_key"], "the crosswalk": options["crosswalk"], "the key": key_file}
        check_destinations(source, out, secrets, _also_read(options))
        is_new_key = key_file is not None and not key_file.exists()
        if options["earlier"] and (key_file is None or is_new_key):
            raise ClinSynthError("--earlier needs the key of those releases; name its file with --key-file")
        work = self._work(options, load_key(key_file) if key_file and not is_new_key else Key.generate())
        summary, report = Summary(work.keep_meta), ReadReport()
        listed = read_ids(options["leave_out_file"]) if options["leave_out_file"] else []
        leaving_out = LeavingOut(options["leave_out"] or (), listed)
        notes = self._checked(leaving_out(read_input(source, options, self, report)), options, work, summary)
        outcomes = map_patients(
            work,
            chain(self._earlier(options, work), notes),
            workers=options["workers"],
            progress=self.progress,
            step="De-identifying",
            sort_key=in_release_order,
            lists=work.lists(),
        )
        with ExitStack() as undo, ExitStack() as stack:
            released = _recorded(self._unless_stopped(filter(None, outcomes), summary), options, stack)

            def stream() -> Iterator[Note]:
                yield from released
                # The key is saved last, so that a failure leaves none, but before the release, which needs it.
                if is_new_key:
                    if not save_key(work.key, key_file):
                        raise InputError("was made by another process meanwhile; run again to use it", key_file)
                    undo.callback(key_file.unlink)

            write_output(stream(), options, self, report)
            undo.pop_all()
        if leaving_out.count:
            self.notice(f"Notes left out: {leaving_out.count:,}.")
        self._report(summary, work, out, key_file, is_new_key=is_new_key)

    def _earlier(self, options: Mapping[str, Any], work: Deidentifying) -> Iterator[Note]:
        for notes, release, answer_key in options["earlier"] or ():
            originals = read_notes(notes, read_options(options), progress=self.progress)
            yield from earlier_notes(originals, release, answer_key, None if work.policy.random_ids else work.key)

    def _unless_stopped(self, outcomes: Iterable[Done | Stopped], summary: Summary) -> Iterator[Done]:
        stopped = []
        for outcome in outcomes:
            if isinstance(outcome, Stopped):
                stopped.append(outcome)
            elif stopped:
                break
            else:
                summary.add(outcome)
                yield outcome
        if stopped:
            self.progress.close()
            raise stopping_error(stopped, summary.read, self.notice)

    def _work(self, options: Mapping[str, Any], key: Key) -> Deidentifying:
        policy = load_policy(options["policy"])
        fields = [name.strip() for given in options["keep_meta"] or () for name in given.split(",") if name.strip()]
        if not options["from_spans"]:
            tagging = build_tagging(
                options,
                self.notice,
                every_age=policy.changes_every_age,
                bare_years=policy.changes_bare_years,
                budget_kinds=policy.replaced_kinds,
            )
            language = options["language"] or tagging.tagger.language
            return Deidentifying(key, tagging.tagger.scheme, language, policy, fields, tagging.patients, tagging)
        for flag in ("model", "max_leak_rate"):
            if options[flag] is not None:
                raise ClinSynthError(f"--from-spans runs no tagger, so it cannot go with --{flag.replace('_', '-')}")
        patients = patients_from(options)
        return Deidentifying(key, scheme_from(options), options["language"] or "en", policy, fields, patients)

    def _checked(
        self, notes: Iterable[Note], options: Mapping[str, Any], work: Deidentifying, summary: Summary
    ) -> Iterator[Note]:
        has_spans = looks_spanish = False
        for note in notes:
            has_spans |= bool(note.spans)
            looks_spanish = looks_spanish or any(span.label in _SPANISH_LABELS for span in note.spans or ())
            summary.add_source(note, in_table=not options["patients"] or work.record_of(note) is not None)
            yield note
        if has_spans and not options["from_spans"]:
            self.notice("The input's own spans are not used; --from-spans replaces those instead of a tagger's.")
        if looks_spanish and work.language != "es" and not options["language"]:
            self.notice(
                "The labels are MEDDOCAN's, but the notes are taken for English; for Spanish add --language es."
            )

    def _report(
        self, summary: Summary, work: Deidentifying, out: Path, key_file: Path | None, *, is_new_key: bool
    ) -> None:
        self.progress.close()
        for caution in summary.cautions():
            self.notice(caution)
        if key_file is None:
            self.notice(
                "The key was new and is thrown away. To get the same surrogates in a later run, use --key-file."
            )
        elif is_new_key:
            self.notice(
                f"Made the key {key_file} ({work.key.fingerprint}). Keep it secret: it gives the real dates back."
            )
        self.notice(
            f"Wrote {out} under the policy {work.policy.name}. Notes: {summary.notes:,}. "
            f"Spans replaced: {summary.replaced:,}. Kept on purpose: {summary.kept:,}."
        )


def _also_read(options: Mapping[str, Any]) -> dict[str, Path | None]:
    """A scheme or a policy may be a name instead of a file."""
    files = [name for name in ("scheme", "policy") if Path(options[name] or "").is_file()]
    return {
        "the patient table": options["patients"],
        "the model": options["model"],
        "the site's rules": options.get("site_rules"),
        "the list of notes to leave out": options["leave_out_file"],
        **{
            f"the {what} of earlier run {number}": path
            for number, paths in enumerate(options["earlier"] or (), 1)
            for what, path in zip(("input", "release", "answer key"), paths, strict=True)
        },
        **{f"the {name}": Path(options[name]) for name in files},
    }


def _recorded(results: Iterable[Done], options: Mapping[str, Any], stack: ExitStack) -> Iterator[Note]:
    """Writes the answer key and the crosswalk as the notes pass. Both appear once `stack` closes without an error."""
    answer_key, table = (
        stack.enter_context(atomic_file(path)) if path else None
        for path in (options["answer_key"], options["crosswalk"])
    )
    answers = stack.enter_context(answer_key.open("w", encoding="utf-8", newline="")) if answer_key else None
    links = []
    for done in results:
        if answers:
            answers.write(json.dumps(done.released.answer_key_line()) + "\n")
        if table:
            links.append(done.link)
        yield done.released.note
    if answers:
        answers.flush()  # A full disk must stop the release too.
    if table:
        crosswalk.write(
            links, table, of="notes", to="xlsx" if options["crosswalk"].suffix.lower() == ".xlsx" else "csv"
        )
