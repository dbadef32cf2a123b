"""A file as people save it gives the clean file's features and labels, or a message."""

import gzip
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loans import make_loans

from attrveil.errors import InputError
from attrveil.files import headers, limits
from attrveil.files.column import column_of
from attrveil.files.options import FileOptions
from attrveil.files.source import Source
from attrveil.inputs.cohort import cohort_of
from attrveil.inputs.people import person_keys
from attrveil.inputs.roles import roles_of
from attrveil.notices import worded

LOANS = make_loans(300)
TEXT = LOANS.to_csv(index=False)


def load(path, sensitive=("sex",), target="repaid", id=None, pool=(), leave_out=(), **options):
    source = Source(path, FileOptions(**options))
    roles = roles_of(sensitive, target, pool, leave_out, id=id)
    table = source.read(roles.names)
    cohort = cohort_of(table, roles, (0.4, 0.1), seed=0)
    dated = [name for name in table if table[name].is_mostly_times]
    features = replace(cohort, roles=replace(roles, learn_from=dated)).features(
        source.features(table)
    )
    said = " ".join(worded(source.notices + cohort.notices))
    return cohort, features.schema, features.data, said


def saved(folder, content, name="data.csv"):
    path = folder / name
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_clean(tmp_path, path, **options):
    ours, clean = load(path, **options)[2], load(saved(tmp_path, TEXT, "clean.csv"))[2]
    for first, second in zip(ours.splits, clean.splits, strict=True):
        assert np.allclose(first.x, second.x, atol=1e-6)
        assert (first.y.tolist(), first.a.tolist()) == (second.y.tolist(), second.a.tolist())


def test_the_clean_file(tmp_path):
    cohort, schema, data, notes = load(saved(tmp_path, TEXT))
    kinds = [(column.name, column.kind, column.width) for column in schema.columns]
    assert kinds == [
        ("income", "number", 1),
        ("height", "number", 1),
        ("région", "category", 5),
        ("since", "date", 1),
    ]
    rows = LOANS.iloc[cohort.splits[2]]
    assert np.corrcoef(data.test.x[:, 0], rows["income"])[0, 1] == pytest.approx(1)
    assert np.array_equal(data.test.a, rows["sex"] == "M")
    assert (data.target.names, notes) == (("no", "yes"), "")
    assert [len(split.a) for split in data.splits] == pytest.approx([120, 30, 150], abs=2)


def grouped(point, group):
    table = str.maketrans({".": point, ",": group})
    return LOANS.assign(income=LOANS["income"].map(lambda v: f"{v:,.2f}".translate(table)))


HEAD, BODY = TEXT.split("\n", 1)
CASED = LOANS.assign(sex=[s.lower() if i % 3 == 0 else s for i, s in enumerate(LOANS["sex"])])
FORMS = {
    "semicolons and decimal commas": LOANS.to_csv(index=False, sep=";", decimal=","),
    "tabs": LOANS.to_csv(index=False, sep="\t"),
    "bars": LOANS.to_csv(index=False, sep="|"),
    "spaces": LOANS.to_csv(index=False, sep=" "),
    "Excel's first line": "sep=;\n" + LOANS.to_csv(index=False, sep=";"),
    "thousands commas": grouped(".", ","),
    "thousands points": grouped(",", ".").to_csv(index=False, sep=";"),
    "thousands spaces": grouped(",", "\u202f"),
    "currency": LOANS.assign(income="$" + LOANS["income"].astype(str)),
    **{name: TEXT.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le")},
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "gzip": gzip.compress(TEXT.encode()),
    "titles": f"Loans by sex\nExported today,,,,,\n\n{TEXT}",
    "blank rows": TEXT.replace("no\n", "no\n\n,,,,,\n"),
    "joined files": f"{HEAD}\n" + BODY.replace("yes\n", f"yes\n{HEAD}\n", 1),
    "trailing delimiters": f"{HEAD}\n" + BODY.replace("\n", ",\n"),
    "stray spaces": LOANS.to_csv(index=False, sep=";").replace(";", " ; "),
    "labels in another case": CASED.rename(columns={"sex": "Sex"}),
    "labels as booleans": LOANS.assign(repaid=LOANS["repaid"] == "yes"),
    "labels as 1 and 2": LOANS.assign(sex=(LOANS["sex"] == "M") + 1.0),
    "labels as -1 and 1": LOANS.assign(repaid=np.where(LOANS["repaid"] == "yes", 1, -1)),
    "NA as a class": LOANS.assign(sex=LOANS["sex"].map({"F": "NA", "M": "None"})),
    "day first": LOANS.to_csv(index=False, date_format="%d/%m/%Y"),
    "month first": LOANS.to_csv(index=False, date_format="%m/%d/%y"),
    "row names as R writes them": LOANS.to_csv(index_label=False),
    "a bar in every row": LOANS.assign(tags="a|b"),
    "an index": LOANS.to_csv(),
    "useless columns": LOANS.assign(
        one=1, nothing=None, clientId=range(300), remark=[f"Called {n} times" for n in range(300)]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_as_people_save_it(tmp_path, form, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_CELLS", 700)
    assert_clean(tmp_path, saved(tmp_path, FORMS[form]))


def test_no_header(tmp_path):
    assert_clean(tmp_path, saved(tmp_path, BODY), sensitive=["5"], target="6")
    with pytest.raises(InputError, match="No header was found"):
        load(tmp_path / "data.csv")


def test_workbooks_and_parquet(tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"Read me": ["Loans"]}).to_excel(book, sheet_name="Cover")
        LOANS.to_excel(book, sheet_name="Loans", index=False, startrow=2, startcol=1)
    assert_clean(tmp_path, tmp_path / "data.xlsx")
    LOANS.astype({"sex": "category"}).to_parquet(tmp_path / "data.parquet")
    assert_clean(tmp_path, tmp_path / "data.parquet")


def test_embeddings_use_no_column_of_their_label_table(tmp_path):
    x = LOANS[["income", "height"]].to_numpy()
    np.save(tmp_path / "x.npy", x)
    np.savez(tmp_path / "x.npz", x=x, **{n: LOANS[n].to_numpy(str) for n in ("sex", "repaid")})
    clean = load(saved(tmp_path, TEXT))[2].test
    for data in (load(tmp_path / "x.npy", labels=tmp_path / "data.csv"), load(tmp_path / "x.npz")):
        assert np.allclose(data[2].test.x, clean.x[:, :2], atol=1e-5)
        assert np.array_equal(data[2].test.a, clean.a)
    with pytest.raises(InputError, match="has 300 rows, but its label table has 299"):
        load(tmp_path / "x.npy", labels=saved(tmp_path, LOANS[1:]))


@given(st.floats(-1e12, 1e12), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_a_number_reads_back_in_any_style(value, marks):
    text = f"{value:,.2f}".translate(str.maketrans(".,", marks))
    assert column_of([text], marks[0]).numbers[0] == float(f"{value:.2f}")


def test_a_doubtful_decimal_mark_is_noted_and_can_be_given(tmp_path):
    path = saved(tmp_path, LOANS.assign(income=[f"{1 + n % 7},{n:03}" for n in range(300)]))
    _, schema, _, notes = load(path)
    assert "'income' could have a decimal point or a decimal comma" in notes
    assert schema.columns[0].mean == pytest.approx(
        1000 * load(path, decimal=",")[1].columns[0].mean
    )


def test_missing_values_follow_the_policy_and_are_counted(tmp_path):
    table = LOANS.astype({"income": object})
    table.loc[:39, "income"] = ["", "NA", "?", "-inf"] * 10
    table.loc[:4, "sex"] = ""
    cohort, schema, _, notes = load(saved(tmp_path, table))
    assert "5 of 300 rows are not used, as 'sex' is missing" in notes
    assert "35 missing in 'income'" in notes
    assert schema.encode(cohort.table.take(slice(35)))[:, :2].tolist() == [[0, 1]] * 35


def test_cuts_pools_and_classes_that_are_left_out(tmp_path):
    rules = {"pool": ['région=eu,"Île, sud"'], "leave_out": ["région=None"]}
    cohort, schema, data, _ = load(saved(tmp_path, TEXT), ["height >= 175", "région"], **rules)
    kept = LOANS[LOANS["région"] != "None"]
    tall, region = cohort.attributes.values()
    assert (tall.names, region.names) == (["height<175", "height>=175"], ["EU or Île, sud", "NA"])
    assert np.array_equal(tall.of_row, kept["height"] >= 175)
    in_na = (kept["région"] == "NA").to_numpy()[cohort.splits[2]]
    assert np.array_equal(data.attribute.membership[data.test.a, 3], in_na)
    assert np.array_equal(data.by_attribute()[1].test.a, in_na)
    assert list(schema.places) == ["income", "since", "sex"]
    assert data.attribute.classes == 4


def test_a_person_stays_in_one_split_and_is_tested_once(tmp_path):
    table = pd.concat([LOANS.assign(client=range(300))] * 3)
    assert "900 rows seem to come from" in load(saved(tmp_path, table))[3]
    cohort = load(tmp_path / "data.csv", id="client")[0]
    train, validation, test = (Counter(table["client"].iloc[rows]) for rows in cohort.splits)
    assert len(train) + len(validation) + len(test) == len(train + validation + test) == 300
    assert (set(train.values()), set((validation + test).values())) == ({3}, {1})


def test_a_persons_own_values_are_no_category_and_a_repeating_id_is_noticed(tmp_path):
    own = LOANS.assign(client_id=range(300), mail=[f"{n}@example.org" for n in range(300)])
    path = saved(tmp_path, pd.concat([own] * 8).assign(month=np.arange(2400) // 300))
    assert "People repeat" in load(path)[3]
    assert "'mail' is an identifier or free text" in load(path, id="client_id")[3]


def test_classes_that_look_like_one_are_noted(tmp_path):
    stops = LOANS.assign(repaid=LOANS["repaid"] + np.where(LOANS.index < 200, "", "."))
    assert "'yes', 'yes.' of 'repaid' look like one class" in load(saved(tmp_path, stops))[3]
    signs = LOANS.assign(repaid=["<=50K", ">50K", "A+", "A-", "-1", "1"] * 50)
    assert "look like one" not in load(saved(tmp_path, signs))[3]


def test_a_stray_word_that_was_accepted_stays_so(tmp_path):
    cohort, schema, *_ = load(
        saved(tmp_path, TEXT.replace(f"\n{LOANS['income'][3]},", "\nunknown,"))
    )
    assert schema.encode(cohort.table, strict=True)[3, 0] == 0


def test_one_id_in_any_spelling():
    keys = person_keys(column_of(["007", " 7", "7.0", "70", "0", "Ab"]))
    assert list(keys) == ["7", "7", "7", "70", "0", "ab"]


def test_repeated_names_become_unique():
    assert headers.unique_names(["x", "x", "x (2)", ""]) == ["x", "x (2)", "x (2) (2)", "4"]


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        ("", {}, "is empty"),
        (f"{HEAD}\n", {}, "has no rows"),
        (bytes(range(256)), {}, "is not text"),
        (gzip.compress(TEXT.encode())[:900], {}, "cannot read"),
        (b"PK\x03\x04 and no more", {}, "cannot read"),
        (b"PAR1 and no more", {}, "cannot read"),
        (
            LOANS[["height", "income", "sex", "repaid"]].to_csv(index=False).replace(".", ","),
            {},
            "line 2 has 5 cells",
        ),
        (TEXT[:-22], {}, "line 301 has"),
        (TEXT + '1,2,"open,4,5,6\n', {}, "Is a quote left open"),
        (TEXT, {"sensitive": ["sexe"]}, "did you mean 'sex'"),
        (TEXT, {"sensitive": ["height"]}, "Say where to cut it, as in 'height>17"),
        (TEXT, {"sensitive": ["sex>1"]}, "needs numbers, but 'sex' holds"),
        (TEXT, {"sensitive": ["height>300"]}, "has one class only ('height<=300')"),
        (TEXT, {"sensitive": ["height>187"]}, "too few rows to judge"),
        (TEXT, {"sensitive": ["since"]}, "classes; the limit is 100"),
        (TEXT, {"target": "sex"}, "cannot be both"),
        (TEXT, {"leave_out": ["X"]}, "unknown class of 'sex' 'X'"),
        (TEXT.replace("height", "sex"), {}, "several columns are called 'sex'"),
        (LOANS[["sex", "repaid"]].assign(one=1), {}, "no column is left to learn from. 'one' is"),
        (LOANS.assign(since=["01/02/2024", "03/04/2024"] * 150), {}, "the day or the month first"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_input_that_cannot_be_used(tmp_path, content, options, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        load(saved(tmp_path, content), **options)


def test_a_file_over_the_limit_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    monkeypatch.setattr(limits, "CHUNK_CELLS", 600)
    with pytest.raises(InputError, match="has over 1,000 cells"):
        load(saved(tmp_path, f"{TEXT}a,last,broken,line\n"))
