from tests.support import xml


def test_one_and_many_move_over_http(shop, rival, api):
    small, large = shop.purchase(800), shop.purchase(5000)
    shop.publish(xml.example("purchase.xml").replace("> 1000", "> 500"))
    admin = api(shop.admin, shop.company)

    assert api(shop.alice).post(f"instances/{large.id}/migrate").outcome == (403, "forbidden")
    assert api(rival.gloria).post(f"instances/{large.id}/migrate").outcome == (404, "not_found")
    assert admin.post(f"instances/{large.id}/migrate", mapping={"manager": None}).outcome == (400, "invalid")
    stuck = admin.post(f"instances/{small.id}/migrate")
    assert stuck.outcome == (409, "conflict") and "“Manager”" in stuck.body["obstacles"][0]

    results = admin.post("instances/migrate", instances=[small.id, large.id, "x"], dry_run=True).body["results"]
    assert [each["problem"] and each["problem"]["code"] for each in results] == ["conflict", None, "not_found"]
    assert admin.get(f"instances/{large.id}").body["version_hash"] == large.version_hash

    moved = admin.post(f"instances/{small.id}/migrate", version=2, mapping={"finance": "manager"}).body
    assert (moved["nodes"], moved["migration"]["nodes"]) == (["manager"], {"finance": "manager"})
