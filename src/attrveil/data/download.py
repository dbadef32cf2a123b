"""Fetching a publisher's file: checked, retried, and never left half-written."""

import logging
import time
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import pooch
import requests

from attrveil.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    digest: str  # "sha256:..." or "md5:..."
    others: tuple[str, ...] = ()  # addresses that take turns with the first
    page: str | None = None  # where a person can get it

    @property
    def advice(self) -> str:
        return (
            f"Get {self.name} from {self.page or self.url} and put it in the folder that "
            "`data_dir` names, as in `--config data_dir=FOLDER`."
        )


def google_drive(file_id: str, resource_key: str | None = None) -> str:
    """A file that was shared before 2017 may need its resource key."""
    url = f"https://drive.usercontent.google.com/download?id={file_id}&export=download&confirm=t"
    return f"{url}&resourcekey={resource_key}" if resource_key else url


def fetch(
    remote: Remote, folder: Path, attempts: int = 4, timeout: float = 30, pause: float = 2
) -> Path:
    """Return the verified file in `folder`. `timeout` is the silence tolerated, in seconds."""
    downloader = _Downloader(progressbar=True, timeout=timeout, chunk_size=1 << 16)
    for attempt, url in zip(range(1, attempts + 1), cycle([remote.url, *remote.others])):
        log.info("downloading %s (attempt %d of %d)", url, attempt, attempts)
        try:
            return Path(
                pooch.retrieve(url, remote.digest, remote.name, folder, downloader=downloader)
            )
        except (requests.RequestException, ValueError) as error:
            cause = str(error)
            log.warning("failed: %s", cause)
            time.sleep(pause * attempt if attempt < attempts else 0)
    raise InputError(
        f"could not download {remote.name} in {attempts} attempts: {cause}\n{remote.advice}"
    )


class _Downloader(pooch.HTTPDownloader):
    """Names a login or quota page for what it is, instead of reporting a wrong digest."""

    def __call__(self, url: str, output_file: str, owner: object) -> None:
        super().__call__(url, output_file, owner)
        with Path(output_file).open("rb") as file:
            if file.read(256).lstrip().lower().startswith((b"<!doctype html", b"<html")):
                raise ValueError("the server sent a web page in place of the file")
