from procuregraph_cli.mcp.arguments import Changes, MissionArguments


def test_an_unused_mix_is_no_part_of_the_terms_that_make_an_idempotency_key():
    order = {"task": "Label these", "data": "a.csv", "budget": "1", "quality_percent": 85}
    assert "mix" not in MissionArguments(**order).terms() | Changes().terms()
    assert MissionArguments(**order, mix=True).terms()["mix"]
    assert Changes(mix=False).terms() == {"mix": False}
