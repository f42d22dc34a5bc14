"""Problems that users of other MCP hosts reported, and the tests that hold the right behaviour.

A test is named by its file and its name, both without `test_`.
"""

import re
from pathlib import Path

import pytest

FILES = {file.stem: file for file in Path(__file__).parent.rglob("test_*.py")}
REPORTS = {
    # A command is on the PATH only through a shell profile.
    1: [
        "finding_commands from_a_dock_the_login_shell_is_asked_once",
        "finding_commands from_a_terminal_the_shell_is_asked_only_for_what_is_missing",
        "finding_commands a_profile_that_hangs_is_cut_short",
    ],
    # Windows has npx.cmd for npx.
    2: ["finding_commands windows_finds_a_command_through_pathext"],
    # A .cmd file and its arguments have spaces.
    3: ["finding_commands a_windows_script_gets_each_argument_unchanged"],
    # A server prints text on stdout.
    4: ["unruly_servers junk_on_stdout_is_logged_and_the_answer_still_arrives"],
    # A server dies on the probe or ignores it.
    5: ["server_lifecycle the_probe_is_survived_and_then_spared"],
    # A grandchild ignores the end of its input.
    6: ["server_lifecycle disabling_ends_a_grandchild_that_ignores_the_end_of_its_input"],
    # The host is killed.
    7: [
        "server_lifecycle nothing_outlives_an_engine_that_is_killed",
        "server_lifecycle nothing_is_left_whichever_process_is_killed",
    ],
    # A running server is removed or disabled.
    8: [
        "server_lifecycle only_a_change_to_the_launch_restarts",
        "server_lifecycle disabling_ends_a_grandchild_that_ignores_the_end_of_its_input",
    ],
    # A first start is slow.
    9: [
        "server_lifecycle a_start_is_not_held_to_the_limit_of_a_call",
        "server_lifecycle a_start_has_a_time_limit",
        "servers_page a_failed_server_explains_itself_and_can_be_disabled_and_removed",
    ],
    # One server never answers.
    10: [
        "server_lifecycle broken_and_slow_servers_spoil_nothing_else",
        "reported_in_chats a_server_that_never_answers_does_not_hold_up_a_chat",
    ],
    # A long call reports progress.
    11: ["unruly_servers silence_ends_a_call_and_progress_puts_that_off_up_to_a_ceiling"],
    # Stop is pressed during a call.
    12: [
        "unruly_servers a_result_that_comes_after_stop_is_dropped_and_the_server_stays",
        "protocol_features a_stateless_server",
        "turns stop_during_a_call_keeps_the_results_that_came",
    ],
    # A session has expired.
    13: ["remote_servers an_expired_session_is_renewed_and_each_refused_call_sent_once_more"],
    # A server exits during a call.
    14: [
        "server_lifecycle a_death_fails_the_call_at_once_and_it_is_not_sent_again",
        "server_lifecycle a_server_that_keeps_dying_while_idle_ends_as_failed",
    ],
    # A server is called after a crash.
    15: ["server_lifecycle a_death_fails_the_call_at_once_and_it_is_not_sent_again"],
    # The link drops after the server has acted.
    16: [
        "remote_servers a_call_whose_answer_is_lost_is_never_sent_again",
        "gate a_server_that_dies_in_a_call_leaves_the_outcome_unknown",
    ],
    # Parallel calls meet a single-use refresh token.
    17: ["remote_servers signing_in_refreshing_stepping_up_and_signing_out"],
    # A refresh fails in transit.
    18: ["remote_servers a_refresh_that_fails_in_transit_keeps_the_sign_in"],
    # A second sign-in has another callback port.
    19: ["remote_servers a_second_sign_in_uses_a_redirect_address_that_is_registered"],
    # The issuer has no registration endpoint.
    20: ["remote_servers an_issuer_without_registration_needs_a_client_id"],
    # A schema has anyOf at its top.
    21: [
        "gate odd_names_and_schemas_are_mended_and_mapped_back",
        "tool_offers any_schema_becomes_legal_or_is_set_aside",
    ],
    # The API would refuse a tool's name.
    22: [
        "gate odd_names_and_schemas_are_mended_and_mapped_back",
        "tool_offers names_are_legal_and_never_collide",
    ],
    # The API would refuse a parameter's name.
    23: ["gate odd_names_and_schemas_are_mended_and_mapped_back"],
    # Two servers have a tool of one name.
    24: [
        "turns equal_tool_names_reach_their_own_servers",
        "tool_offers names_are_legal_and_never_collide",
        "reported_in_chats a_grant_is_for_one_server_and_one_operation_and_outlasts_a_restart",
    ],
    # A turn is cut between a call and its result.
    25: [
        "turns stop_withdraws_the_question_and_answers_every_call",
        "turns a_call_cut_by_quitting_is_unknown_and_never_repeated",
    ],
    # A result is empty.
    26: ["gate any_result_is_legal_for_the_api"],
    # There is thinking between calls.
    27: ["reported_in_chats thinking_between_calls_is_replayed_unchanged_after_reopening"],
    # A chat has many wide images.
    28: [
        "reported_in_chats many_wide_screenshots_leave_the_chat_working",
        "requests a_history_that_is_refused_is_retold_as_text",
        "requests a_refusal_that_nothing_mends_offers_the_last_accepted_point",
    ],
    # A result has megabytes of text.
    29: [
        "reported_in_chats megabytes_of_text_become_a_marked_excerpt_and_are_kept_whole",
        "gate a_huge_result_can_be_paged_through_whole",
    ],
    # A line is very long.
    30: [
        "unruly_servers a_message_past_the_limit_fails_only_its_call",
        "broken_messages floods_are_refused_under_a_memory_cap",
    ],
    # A screenshot is uncompressed.
    31: [
        "reported_in_chats a_raw_4k_screenshot_is_recompressed",
        "requests a_request_past_the_size_limit_is_summarised_and_never_sent",
    ],
    # "Always" has to last.
    32: [
        "gate a_grant_lasts_as_long_as_its_label_says",
        "reported_in_chats a_grant_is_for_one_server_and_one_operation_and_outlasts_a_restart",
        "gate a_grant_lets_waiting_calls_through_and_can_be_withdrawn",
    ],
    # One tool both reads and deletes.
    33: ["reported_in_chats a_grant_is_for_one_server_and_one_operation_and_outlasts_a_restart"],
    # One tool's description changes.
    34: ["consent a_changed_tool_alone_asks_again_and_shows_the_difference"],
    # The dialog opens while the user types.
    35: [
        "consent_dialog typing_ahead_neither_answers_nor_reaches_the_reason",
        "consent_dialog each_queued_call_sleeps_for_half_a_second_in_the_same_dialog",
        "composer the_key_that_allows_a_call_types_nothing",
    ],
    # A call has long arguments.
    36: [
        "arguments_view the_end_of_a_long_text_is_a_click_away",
        "arguments_view no_argument_is_left_out_however_many_or_deep",
    ],
    # A long reply comes in small deltas.
    37: [
        "reported_in_chats small_deltas_reach_the_window_in_batches",
        "blocks streaming_gives_the_same_small_blocks_as_the_whole_text",
    ],
    # A chat has hundreds of messages.
    38: [
        "reported_in_the_window a_keystroke_in_a_long_chat_does_not_redraw_the_transcript",
        "reading a_chat_opens_at_its_end_with_widgets_only_for_what_is_in_sight",
    ],
    # Enter confirms a conversion.
    39: ["composer enter_does_not_send_while_an_input_method_is_composing"],
    # A server writes in the system's code page.
    40: [
        "server_lifecycle a_child_gets_its_own_variables_and_none_of_our_secrets",
        "unruly_servers junk_on_stdout_is_logged_and_the_answer_still_arrives",
        "broken_messages over_stdio_an_answer_with_one_meaning_arrives",
    ],
    # servers.json starts with a BOM.
    41: [
        "servers_file a_file_as_people_save_it_is_read_and_can_be_changed",
        "servers_file a_file_that_does_not_parse_is_never_overwritten",
    ],
    # servers.json has comments.
    42: [
        "servers_file saves_keep_comments_and_unknown_keys",
        "entries bad_json_gives_the_line_and_the_cause",
    ],
    # An argument refers to a variable.
    43: [
        "variables references_expand_once_in_any_value",
        "variables every_unset_variable_is_named",
        "server_lifecycle broken_and_slow_servers_spoil_nothing_else",
    ],
    # "command" holds a whole command line.
    44: [
        "finding_commands a_whole_command_line_is_split_and_shown_before_it_runs",
        "entries a_command_line_is_split_and_a_path_is_left_whole",
    ],
}


def test_every_report_has_a_test():
    assert list(REPORTS) == list(range(1, 45))
    assert all(REPORTS.values())


@pytest.mark.parametrize("report", REPORTS)
def test_the_tests_of_a_report_exist(report):
    for test in REPORTS[report]:
        place, name = test.split()
        source = FILES[f"test_{place}"].read_text(encoding="utf-8")
        assert re.search(rf"^(async )?def test_{name}\(", source, re.MULTILINE), test
