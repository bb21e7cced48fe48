"""Text files whose names are not known languages. Each name is used as a label."""

from tokfair.corpora import paths
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.reader import File, Priority, Reader, ReadRequest
from tokfair.corpora.readers import lines


def claims(file: File) -> bool:
    is_top_level = file.suffix == ".txt" and "/" not in file.name
    return is_top_level and not paths.is_metadata(file.name) and lines.claims(file)


def read(request: ReadRequest) -> Corpus:
    places = {file: paths.Place(file.name[: -len(".txt")], "") for file in request.files}
    return lines.read_placed(request, places if len(places) > 1 else {})


READER = Reader(
    "text files, labelled by their names", claims, read, Priority.GUESS, is_optional=True
)
