import gzip
import io
import tarfile
import zipfile

import pytest

from tokfair.core.errors import InputError
from tokfair.sources import archive

FILES = {"texts/en.txt": b"One\n", "texts/de.txt": b"Eins\n", "texts/fr.txt": b"Un\n"}
SEGMENTS = {"en": ["One"], "de": ["Eins"], "fr": ["Un"]}
KINDS = ["zip", "tar", "tar.gz", "tar.bz2", "tar.xz"]

pytestmark = pytest.mark.usefixtures("own_cache")


def pack(kind, files):
    content = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, data in files.items():
                zipped.writestr(name, data)
        return content.getvalue()
    with tarfile.open(fileobj=content, mode=f"w:{kind[4:]}") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


def kept(cache):
    return [path for path in cache.rglob("*") if path.is_file()]


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_reads_like_its_folder(load_file, kind):
    files = {**FILES, "__MACOSX/texts/._en.txt": b"\xff"}
    assert load_file(f"a.{kind}", pack(kind, files)).segments == SEGMENTS


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_cut_short_is_refused_and_not_cached(load_file, own_cache, kind):
    whole = pack(kind, FILES)
    # A plain tar file is cut between members, which tarfile takes for its end.
    for length in (0, 10, 2048) if kind == "tar" else (0, 10, len(whole) // 2, len(whole) - 4):
        with pytest.raises(InputError, match="cut short"):
            load_file(f"a.{kind}", whole[:length])
    assert not kept(own_cache)


def test_a_pointer_in_place_of_an_archive(load_file):
    with pytest.raises(InputError, match="Git LFS pointer"):
        load_file("a.tar.gz", "version https://git-lfs.github.com/spec/v1\n")


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize(
    "name", ["../../../../out", "texts/../../out", "..\\out", "C:out", "{}/out"]
)
def test_no_member_is_written_outside(load_file, tmp_path, kind, name):
    with pytest.raises(InputError, match="outside the archive's folder"):
        load_file(f"a.{kind}", pack(kind, {**FILES, name.format(tmp_path): b"x"}))
    assert not list(tmp_path.rglob("*out"))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_links_are_refused(load_file, tmp_path, own_cache, kind):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as tar:
        link = tarfile.TarInfo("door")
        link.type, link.linkname = kind, str(tmp_path)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("door/out"), io.BytesIO())
    with pytest.raises(InputError, match="door is a link or a device"):
        load_file("a.tar", content.getvalue())
    assert not (tmp_path / "out").exists()


def test_a_member_given_twice_is_refused(load_file):
    with pytest.raises(InputError, match=r"de\.txt twice"):
        load_file("a.tar", pack("tar", {**FILES, "./texts/de.txt": b"Zwei\n"}))


def test_a_huge_member_is_refused_from_its_header_alone(load_file):
    member = tarfile.TarInfo("en.txt")
    member.size = 1_000_000_001
    with pytest.raises(InputError, match="limit of 1,000,000,000 bytes"):
        load_file("a.tar.gz", gzip.compress(member.tobuf()))


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
@pytest.mark.parametrize(("limit", "size"), [("MAX_BYTES", 11), ("MAX_MEMBERS", 2)])
def test_limits_count_all_members(load_file, own_cache, monkeypatch, kind, limit, size):
    monkeypatch.setattr(archive, limit, size)
    with pytest.raises(InputError, match=f"limit of {size} "):
        load_file(f"a.{kind}", pack(kind, FILES))
    assert not kept(own_cache)


def test_a_single_compressed_file_has_the_same_limit(load_file, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        load_file("t.csv.gz", gzip.compress(b"a" * 1001))


def test_a_file_lost_from_the_cache_is_unpacked_again(write, load, own_cache):
    path = write({"a.zip": pack("zip", FILES)}) / "a.zip"
    load(path)
    next(own_cache.rglob("fr.txt")).unlink()
    assert load(path).segments == SEGMENTS


@pytest.mark.parametrize("is_one_archive", [True, False])
def test_a_fault_in_a_packed_file_names_it_and_not_the_cache(write, load, is_one_archive):
    files = {"en.txt": b"One\n", "de.txt": b"\xff\n"}
    if is_one_archive:
        path = write({"a.zip": pack("zip", files)}) / "a.zip"
    else:
        path = write({f"{name}.gz": gzip.compress(content) for name, content in files.items()})
    with pytest.raises(InputError, match=r"^de\.txt is not UTF-8"):
        load(path)


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_a_huge_header_is_refused_before_it_is_read(tmp_path, load, kind):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = kind, 4_800_000_000
    (tmp_path / "a.tar.gz").write_bytes(
        gzip.compress(header.tobuf(tarfile.GNU_FORMAT) + bytes(9999))
    )
    with pytest.raises(InputError, match="header of 4,800,000,000 bytes"):
        load(tmp_path / "a.tar.gz")
