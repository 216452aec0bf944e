"""A recording's highlights, and writing them out."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edgesport.errors import OutputError
from edgesport.highlights.folder import DOCUMENT, REEL, clip_names, earlier_results
from edgesport.media.decode import thread_count
from edgesport.media.recording import Recording
from edgesport.media.writing import write_highlights
from edgesport.output import staged, writing
from edgesport.progress import Progress
from edgesport.results import Clip, Highlight, Source, Span, document


@dataclass(frozen=True, slots=True)
class Summary:
    """What `find_highlights` found. Writing reads the videos again, so leave them in place."""

    highlights: tuple[Highlight, ...]  # in order of time
    model: str
    note: str | None  # a limit of the model that bears on this result
    length: float | None  # the most that the reel lasts
    exact: bool
    recording: Recording = field(repr=False, compare=False)

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.recording.sources

    @property
    def duration(self) -> float:
        return self.recording.duration

    @property
    def damaged(self) -> list[Span]:
        return self.recording.damaged

    def to_dict(self) -> dict[str, Any]:
        """Return what highlights.json holds."""
        return document(
            sources=self.sources,
            duration=self.duration,
            model=self.model,
            note=self.note,
            length=self.length,
            damaged=self.damaged,
            highlights=self.highlights,
        )

    def write_reel(
        self,
        path: str | os.PathLike[str],
        *,
        exact: bool = False,
        force: bool = False,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> list[Span]:
        """Write the highlights as one MP4 file, and return the range that it holds of each."""
        if not self.highlights:
            raise OutputError(f"{path} is not written, as there are no highlights.")
        summary = replace(self, exact=self.exact or exact)
        return summary._write(Path(path), None, force, threads, progress)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        no_video: bool = False,
        force: bool = False,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Summary":
        """Write reel.mp4, clips/ and highlights.json, and return the summary with its clips.

        With `force`, an earlier run's results are replaced once the new ones are whole.
        """
        folder, inputs = Path(folder), [file.path for file in self.recording.files]
        stale = set(earlier_results(folder, inputs, force=force)) - {folder / DOCUMENT}
        clips: Sequence[Clip | None] = [None] * len(self.highlights)
        with staged([folder / DOCUMENT], inputs=inputs, overwrite=force) as temporary:
            if self.highlights and not no_video:
                names = clip_names(self.highlights)
                paths = [folder / name for name in names]
                spans = self._write(folder / REEL, paths, force, threads, progress)
                clips = [Clip(name, *span) for name, span in zip(names, spans, strict=True)]
                stale -= {folder / REEL, *paths}
            pairs = zip(self.highlights, clips, strict=True)
            saved = replace(self, highlights=tuple(replace(h, clip=clip) for h, clip in pairs))
            with writing(folder / DOCUMENT):
                text = json.dumps(saved.to_dict(), indent=2) + "\n"
                temporary[folder / DOCUMENT].write_text(text, encoding="utf-8")
        for path in () if no_video else stale:
            with writing(path):
                path.unlink()
        return saved

    def _write(
        self,
        reel: Path,
        clips: list[Path] | None,
        force: bool,
        threads: int | None,
        progress: Progress | None,
    ) -> list[Span]:
        return write_highlights(
            self.recording,
            [Span(highlight.start, highlight.end) for highlight in self.highlights],
            reel=reel,
            clips=clips,
            length=self.length,
            exact=self.exact,
            overwrite=force,
            threads=thread_count(threads),
            progress=progress,
        )
