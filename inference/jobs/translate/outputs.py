"""What a job gives back: the name of each output, and its contents as a file, a zip or a tree."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from inference.core.errors import InputError, StorageError
from inference.core.privacy import Access
from inference.formats.archive import Member, write_archive
from inference.formats.naming import names_a_format, require_fitting_name
from inference.jobs.delivery import Delivery, access_to
from inference.jobs.paths import check_outputs, unused_name
from inference.jobs.translate.building import adds_columns, build
from inference.jobs.translate.intake.trees import file_chunks
from inference.jobs.translate.plan import TranslationPlan
from inference.store.job.database import JobDatabase
from inference.store.job.files import ORIGINAL, File, Input, JobFiles, Output


def _by_input(files: Iterable[File]) -> dict[int, list[File]]:
    grouped = defaultdict(list)
    for file in files:
        grouped[file.input].append(file)
    return grouped


def name_outputs(inputs: Mapping[int, Input], files: Iterable[File], plan: TranslationPlan) -> list[Output]:
    """NAME.LANG.EXT. `out` is the output itself if there is only one, and it is not a folder that a file goes into."""
    members = _by_input(files)
    planned = [
        (input, edition)
        for input in inputs.values()
        if any(file.state == "read" for file in members[input.id])
        for edition in (
            ["+".join(plan.targets)]
            if input.kind == "file" and adds_columns(members[input.id][0], plan)
            else plan.targets
        )
    ]
    out = Path(plan.out) if plan.out else None
    outputs: dict[Path, Output] = {}
    for input, edition in planned:
        is_only = len(inputs) == len(planned) == 1
        name = Path(input.path.name if input.kind != "file" else plan.output_name(input.path.name))
        if out and is_only and (input.kind == "folder" or not (plan.out_is_folder or out.is_dir())):
            path = out
            if input.kind != "folder":
                require_fitting_name(out.name, name.name)
            elif not plan.out_is_folder:
                _require_folder_name(out)
        else:
            if out and not plan.out_is_folder:
                _require_folder_name(out)
            stem, suffix = (name.name, "") if input.kind == "folder" else (name.stem, name.suffix)
            folder = out or (input.path.parent if plan.delivers else Path())
            path = unused_name(folder, stem, f".{'+'.join(edition.split('+')[:8])}{suffix}", outputs)
        outputs[path] = Output(input.id, edition, path)
    return list(outputs.values())


def _require_folder_name(out: Path) -> None:
    if names_a_format(out.name) and not out.is_dir():
        raise InputError(
            f"This job writes several files, so its output is a folder, and not {out.suffix}. Name one, such as "
            f"{out.stem}/."
        )


class Outputs:
    def __init__(self, database: JobDatabase, plan: TranslationPlan, outputs: Sequence[Output]) -> None:
        self._database, self._plan, self._files = database, plan, JobFiles(database)
        self.all = outputs
        self._inputs, self._members = self._files.inputs(), _by_input(self._files.files().values())
        # A converted file keeps its old extension in its name if the new name is taken: a.pdf.docx beside a.docx.
        taken = {(file.input, file.name.lower()) for member in self._members.values() for file in member}
        self._names: dict[int, str] = {}
        for file in (file for member in self._members.values() for file in member if file.state == "read"):
            name = plan.output_name(file.name)
            is_taken = name != file.name and (file.input, name.lower()) in taken
            self._names[file.id] = file.name + Path(name).suffix if is_taken else name

    def kind_of(self, output: Output) -> str:
        return self._inputs[output.input].kind

    def files_of(self, output: Output) -> list[File]:
        return self._members[output.input]

    def check_paths(self, protected: Iterable[Path]) -> None:
        def paths(root: Path, input: int) -> list[Path]:
            names = (self._names.get(file.id, file.name) for file in self._members[input])
            is_tree = self._inputs[input].kind == "folder"
            return [root / name for name in names if not name.endswith("/")] if is_tree else [root]

        read = [input.path for input in self._inputs.values()]
        read += [
            input.path / file.name
            for input in self._inputs.values()
            if input.kind == "folder"
            for file in self._members[input.id]
        ]
        written = (
            [path for output in self.all for path in paths(output.path, output.input)] if self._plan.delivers else []
        )
        check_outputs(written, [*read, *protected])
        if self._plan.report:
            require_fitting_name(self._plan.report, "report.json")
            check_outputs([Path(self._plan.report)], [*read, *protected, *written])

    def member(self, output: Output, file: File, *, was_just_cut: bool = False) -> Member | None:
        """One file of an output, built if need be.

        Within a tree, a file that cannot be translated comes back as it was.
        """
        if file.state == "read" and not build(
            self._database, file.id, output.edition, self._plan, was_just_cut=was_just_cut
        ):
            name, edition = self._names[file.id], output.edition
        elif self.kind_of(output) == "file" or file.state == "lost":
            return None
        elif file.state == "linked" and not file.name.endswith("/"):
            path = self._inputs[file.input].path / file.name
            is_there = path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)
            return Member(file.name, path.stat().st_size, file.mode, file_chunks(path)) if is_there else None
        else:
            name, edition = file.name, ORIGINAL
        return Member(name, self._files.size(file.id, edition), file.mode, self._files.chunks(file.id, edition))

    def _members_of(self, output: Output) -> Iterator[Member]:
        return filter(None, (self.member(output, file) for file in self.files_of(output)))

    def write(self, output: Output, file: IO[bytes]) -> None:
        """Write one output. A folder is written as a zip."""
        if self.kind_of(output) == "file":
            file.writelines(chunk for member in self._members_of(output) for chunk in member.chunks)
        else:
            write_archive(file, self._members_of(output), time.localtime())

    def deliver(self, output: Output, file: File, member: Member, delivery: Delivery) -> None:
        """Write a file, or one member of a folder."""
        source = self._inputs[output.input].path
        if self.kind_of(output) != "folder":
            with delivery.writing(output.path, access_to([source])) as written:
                written.writelines(member.chunks)
            return
        path, name = output.path / member.name, Path(file.name)
        try:
            for folder in reversed([name, *name.parents] if file.name.endswith("/") else name.parents):
                if not (output.path / folder).exists():
                    (output.path / folder).mkdir(parents=True, exist_ok=True)
                    Access.of([source / folder]).apply(output.path / folder)
            if file.name.endswith("/"):
                return
            # A private folder hides its files, and its copy may be one that existed and is not.
            access = Access.of(source / step for step in (name, *name.parents))
            with delivery.writing(path, access) as written:
                written.writelines(member.chunks)
            if member.mode & 0o111:
                mode = path.stat().st_mode
                path.chmod(mode | member.mode & 0o111 & mode >> 2)  # who may read it may run it
        except OSError as error:
            raise StorageError.at(path, error) from error

    def available(self) -> list[Output]:
        return [output for output in self.all if self.kind_of(output) != "file" or any(self._members_of(output))]

    def download_name(self, outputs: Sequence[Output]) -> str:
        if len(outputs) > 1:
            return "translations.zip"
        return outputs[0].path.name + (".zip" if self.kind_of(outputs[0]) == "folder" else "")

    def write_download(self, outputs: Sequence[Output], file: IO[bytes]) -> None:
        """Several outputs are one zip, in which each tree is a folder."""
        if len(outputs) == 1:
            self.write(outputs[0], file)
            return

        def members() -> Iterator[Member]:
            taken: set[Path] = set()
            for output in outputs:
                name, kind = Path(output.path.name), self.kind_of(output)
                stem = name.name if kind == "folder" else name.stem
                suffix = name.suffix if kind == "file" else ""
                taken.add(name := unused_name(Path(), stem, suffix, taken))
                for member in self._members_of(output):
                    yield member._replace(name=str(name) if kind == "file" else f"{name}/{member.name}")

        write_archive(file, members(), time.localtime())
