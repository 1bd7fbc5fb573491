import pytest

from numerosity.readers.file_index import FileIndex
from numerosity.readers.image_table import read_image_table


@pytest.mark.parametrize(
    "top",
    [
        "file,count,area\n",
        "My study\n\nfile,count,area\n",
        "file,count,area\n,items,px\n",
        "file,count,area\n(name),(items),(px)\n",
        "Date,Monday,morning\nfile,count,area\n",
    ],
)
def test_titles_and_units_do_not_take_the_headers_place(tmp_path, top):
    (tmp_path / "labels.csv").write_text(top + "a.png,3,20\nb.png,4,30\n")
    table, _ = read_image_table(tmp_path / "labels.csv", FileIndex(["a.png", "b.png"]))
    assert table.to_dict("list") == {"file": ["a.png", "b.png"], "count": ["3", "4"], "area": ["20", "30"]}
