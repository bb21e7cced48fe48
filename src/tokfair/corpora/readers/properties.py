"""Java's resource bundles: messages.properties beside messages_de.properties."""

import re

from tokfair.core.errors import InputError
from tokfair.core.files import refuse_lfs_pointer
from tokfair.corpora import paths
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.messages.catalogue import Entries, read_each
from tokfair.corpora.reader import File, Reader, ReadRequest

_ARGUMENT = re.compile(r"\{\d+[,}]")


def read(request: ReadRequest) -> Corpus:
    # Spring's application-it.properties is a profile of settings, not Italian.
    files = (file for file in request.files if not file.stored.name.startswith("application-"))
    return read_each(request, paths.locate_locales({file: file.name for file in files}), _entries)


def _entries(file: File, language: str) -> Entries:
    import javaproperties

    refuse_lfs_pointer(file.path)
    content = file.path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:  # as PropertyResourceBundle does
        text = content.decode("latin-1")
    if "\0" in text:
        raise InputError(f"{file.path} is not UTF-8 or ISO 8859-1. Save it as UTF-8.")
    try:
        pairs = javaproperties.loads(text, object_pairs_hook=list)
    except ValueError as error:
        raise InputError(f"{file.path}: {error}. Correct the escape.") from None
    # Only a text with arguments goes through MessageFormat, which shows '' as one apostrophe.
    return ((key, t.replace("''", "'") if _ARGUMENT.search(t) else t) for key, t in pairs)


READER = Reader("Java properties", lambda file: file.suffix == ".properties", read)
