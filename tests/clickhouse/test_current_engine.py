"""`shaderlog forward` and the statements of docs/fleet.md, on a current engine."""

import pytest

from cli_support import HELLO, HELLO_RECORDS
from harness import vkplay
from test_fleet import (  # noqa: F401
    documented_sql, play_for_the_page_s_queries, statements, test_a_table_that_would_misread_rows_is_refused,
    test_a_wider_filter_fills_in_the_rest, test_only_news_is_sent, test_rows_say_what_the_json_form_does,
    test_the_page_has_the_tables_that_are_made)
from test_fleet_failures import (  # noqa: F401
    stream, test_errors_sent_with_status_200_are_tried_again,
    test_lost_answers_and_batches_taken_in_part_double_nothing, test_what_the_server_has_lost_is_sent_again)


def test_the_page_s_queries(fleet, box):
    check = play_for_the_page_s_queries(box)
    fleet.forward()
    check(fleet.server, documented_sql()[1:-1])


def test_tables_with_what_the_page_offers_for_current_versions(fleet, box):
    for statement in statements(documented_sql()[0]):
        statement = statement.replace("host String", "host LowCardinality(String) CODEC(ZSTD)")
        fleet.server.execute(statement + " TTL started + INTERVAL 30 DAY" * ("ENGINE" in statement))
    box.run(vkplay(HELLO))
    fleet.forward()
    fleet.assert_each_once(HELLO_RECORDS)


@pytest.mark.parametrize("flags", [["--from-start"], []])
def test_deleted_records_are_sent_again_to_a_table_that_deduplicates_inserts(fleet, box, flags):
    """The setting gives a plain table the memory of recent inserts that a Replicated one has."""
    fleet.make_tables()
    fleet.server.execute("ALTER TABLE shaderlog.records MODIFY SETTING non_replicated_deduplication_window = 100")
    for _ in range(2):
        box.run(vkplay(HELLO))
        fleet.forward()
    # A plain table forgets an insert whose part is dropped. Merged with the first run's, the part stays.
    fleet.server.execute("OPTIMIZE TABLE shaderlog.records FINAL")
    fleet.server.execute(f"DELETE FROM shaderlog.records WHERE run_uuid = '{fleet.runs()[1]['run_uuid']}'")
    assert fleet.count() == HELLO_RECORDS
    assert "forwarded 1,536 records" in fleet.forward(*flags)
    fleet.assert_each_once(2 * HELLO_RECORDS)
