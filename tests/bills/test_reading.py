"""Providers' exports, as they come and as spreadsheets save them again."""

from datetime import date
from decimal import Decimal

import pytest

from procuregraph_gateway.bills.cells import model_key
from procuregraph_gateway.bills.reading import Line, read_bill
from procuregraph_gateway.tables import BadFile, File

DAY = date(2026, 12, 21)


def lines(text, encoding="utf-8"):
    return read_bill(File("bill.csv", text.encode(encoding))).lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "generation_id,created_at,cost_total,byok_usage_inference,model_permaslug\n"
            "gen-1,2026-12-21 23:59:59.123,0.000010,0.0002,openai/gpt-5\n",
            [Line("gen-1", DAY, "openai/gpt-5", Decimal("0.00021"))],
        ),
        (
            "start_time,end_time,start_time_iso,amount_value,amount_currency,line_item\n"
            '1797811200,1797897600,2026-12-21T00:00:00,0E-6176,usd,"gpt-5, cached input"\n'
            "1797897600,1797984000,2026-12-22T00:00:00+00:00,,,\n",
            [Line(None, DAY, "gpt-5"), Line(None, date(2026, 12, 22), None)],
        ),
        (
            "start_time,model,input_tokens,output_tokens,input_cached_tokens\n"
            "1797811200,gpt-5,11512.0,13.0,1024.0\n",
            [Line(None, DAY, "gpt-5", Decimal(0), 11512, 13)],
        ),
        (
            "usage_date_utc,model,token_type,cost_usd,list_price_usd\n"
            "2026-12-21,Claude Haiku 4.5,output,1.20,1.50\n2026-12-21,--,--,0.01,\n",
            [
                Line(None, DAY, "Claude Haiku 4.5", Decimal("1.2")),
                Line(None, DAY, None, Decimal("0.01")),
            ],
        ),
        (
            "usage_date_utc,model_version,usage_input_tokens_no_cache,"
            "usage_input_tokens_cache_read,usage_output_tokens\n2026-12-21,claude,100,20,7\n",
            [Line(None, DAY, "claude", Decimal(0), 120, 7)],
        ),
    ],
    ids=["openrouter", "openai costs", "openai usage", "anthropic costs", "anthropic usage"],
)
def test_each_vendors_export_is_read(text, expected):
    assert lines(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffDate,Model,Cost (USD)\r\n2026-12-21,m,$0.12\r\n12/21/2026 9:00,m,"$1,234.50"\r\n',
        "date;model;cost\n21.12.2026;m;0,12 $\n21/12/2026;m;1.234,5\n;;\nTotal;;1.234,62\n",
        'date,model,cost\n21 Dec 2026 13:18:43.772,m,0.12\n"December 21, 2026",m,1234.50\n',
        "My bill\n\ndate\tmodel\tcost\n2026-12-22T01:00+02:00\tm\t1.2E-1\n2026/12/21\tm\t1234.5\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_a_spreadsheet_saved_reads_the_same(text, encoding):
    assert lines(text, encoding) == [Line(None, DAY, "m", Decimal(n)) for n in ("0.12", "1234.5")]


@pytest.mark.parametrize("name", ["Reë Lîsä-Façrîgî", "活冻剑垃", "Rida ✅"])
def test_a_little_utf_8_is_not_taken_for_a_code_page(name):
    header = "usage_date_utc,model,workspace,token_type,cost_usd"
    assert lines(f"{header}\n2026-12-21,{name},Default,input_no_cache,1.20\n")[0].model == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\nhello,a\n", "no column for cost .* Its columns are: text, label"),
        ("model,cost\nm,1\n", "no column for a date"),
        ("date,cost\n", "no rows below its header"),
        ("date,cost\n01/02/2026,1\n", "row 2: '01/02/2026' under date could start with the day"),
        ("date,cost\nMonday,1\n", "row 2: 'Monday' under date is not a date"),
        ("date,cost\n,1\n", "row 2: it has no date"),
        ("date;cost\n2026-12-21;1,234\n", "decimal comma or a thousands comma"),
        ("date;cost\n2026-12-21;0,5\n2026-12-21;0.5\n", "row 3: '0.5' under cost is not an amount"),
        ("date,cost\n2026-12-21,€1\n", "not an amount of US dollars"),
        ("date,cost\n2026-12-21,NaN\n", "not an amount"),
        ("date,cost\n2026-12-21,1e999\n", "not an amount"),
        ("date,cost,currency\n2026-12-21,1,eur\n", "its currency is EUR"),
        ("date,input_tokens,output_tokens\n2026-12-21,1.5,1\n", "not a count of tokens"),
    ],
)
def test_what_cannot_be_read_for_sure_is_named(text, message):
    with pytest.raises(BadFile, match=message):
        lines(text)


def test_a_model_is_known_under_each_of_its_names_and_no_other():
    same = ["anthropic/claude-3.5-haiku", "claude-3-5-haiku-20241022", "Claude Haiku 3.5"]
    others = ["claude-haiku-5-3", "gpt-4.1", "gpt-4.1-mini-2025-04-14", "gpt-4o"]
    assert len(set(map(model_key, same))) == 1
    assert len(set(map(model_key, same + others))) == 1 + len(others)
