"""Hosts on one node and people on another, through nginx with TLS at a sub-path."""

import re
import signal
from contextlib import closing
from http.client import HTTPConnection
from urllib.error import HTTPError
from urllib.request import Request

import psutil
import pytest
import redis
from django.conf import settings
from websockets.exceptions import InvalidStatus

from shellboard.protocol.packets import Reason
from tests.approvals.conftest import SECRET, slot
from tests.rig.cluster import Celery, Nginx
from tests.rig.nginx import ADDRESS
from tests.rig.stack import BASH, PATIENCE, ROOT, direct, free_port, wait_for

pytestmark = pytest.mark.xdist_group("cluster")


def metric(node, name):
    text = direct.open(Request(f"{node.url}/metrics", headers={"Authorization": "Bearer metrics"})).read().decode()
    return float(re.search(rf"^shellboard_{name} (\S+)", text, re.MULTILINE)[1])


def test_a_terminal_a_card_an_approval_and_a_push_cross_nodes(
    cluster, owner, laptop, connect_agent, visit, push_service
):
    owner.api("PUT", "push/", **owner.subscription(**push_service.subscription))
    tab, session = visit(owner, ignore_https_errors=True), laptop.run(*BASH, flags=("--summaries",))
    tab.press("bash")
    tab.reaches("live").type("echo $((6 * 7))x\n")
    tab.sees("^42x")
    assert [(metric(node, "hosts"), metric(node, "viewers")) for node in cluster.nodes] == [(1, 1), (0, 0)]
    tab.type("exit\n")
    tab.tile("bash").get_by_text("42x").last.wait_for()
    assert owner.session(session["session_id"])["presence"] == "ended"

    owner.keep("prod-db", SECRET)
    client = connect_agent(laptop)
    tab.page.goto(f"{cluster.url}/approvals/")
    draft = client.ask("printenv", "TOKEN", credential_slots=[slot()])
    tab.press("Approve once")
    assert client.outcome(draft)[1] == "[REDACTED]\n"
    wait_for(lambda: any("asks for approval" in each["title"] for each in push_service.messages))
    assert not any("Traceback" in node.log.read_text() for node in cluster.nodes)


def test_a_frame_crosses_redis_once_for_all_of_a_nodes_viewers(cluster, laptop, watch):
    link = laptop.run(*BASH)["share_url"]
    watchers, store = (
        [watch(link, **cluster.plainly).joined() for _ in range(10)],
        redis.Redis.from_url(cluster.redis.url),
    )
    before = store.info()["total_net_input_bytes"]
    watchers[0].type("head -c 60000 /dev/urandom | base64; echo $((6 * 7))x\r")
    for watcher in watchers:
        watcher.sees("^42x")
    assert 60_000 < store.info()["total_net_input_bytes"] - before < 200_000


def test_revocation_presence_and_rate_limits_hold_across_nodes(cluster, owner, teammate, laptop, watch):
    session_id = laptop.run(*BASH)["session_id"]
    owner.share(session_id, teammate)
    link = teammate.link_to(session_id)
    by_link = watch(link, **cluster.plainly).joined()
    by_board = watch(link, endpoint="member", additional_headers=teammate.cookie, **cluster.plainly).joined()
    owner.api("DELETE", f"teams/{owner.team}/members/{teammate.name}/")
    assert (by_link.goodbye().reason, by_board.goodbye().reason in (Reason.ROTATING, Reason.NO_ACCESS)) == (
        Reason.ROTATING,
        True,
    )
    watch(owner.link_to(session_id, past=link), **cluster.plainly).joined()

    def status_at(node):
        request = Request(
            f"{node.url}/api/v1/tickets/", b"{}", {"Content-Type": "application/json", "X-Forwarded-For": "10.9.9.9"}
        )
        with pytest.raises(HTTPError) as refusal:
            direct.open(request)
        return refusal.value.code

    assert [status_at(node) for node in cluster.nodes * 31] == [400] * 60 + [429] * 2


def test_a_rolling_restart_and_the_loss_of_redis_cost_a_viewer_only_a_reconnect(cluster, owner, laptop, visit):
    session_id = laptop.run(*BASH, flags=("--summaries",))["session_id"]
    tab = visit(owner, f"/sessions/{session_id}/", ignore_https_errors=True)

    def is_answered(number):
        if f"\n{number}x" not in tab.text() and tab.page.locator("[data-phase=live]").count():
            tab.page.keyboard.press("Control+C")  # gives up a line that the break cut
            tab.type(f"echo {number}x\n")
        return f"\n{number}x" in tab.text()

    tab.reaches("live")
    for number, part in enumerate([cluster.redis, *cluster.nodes]):  # Redis first, while it still joins the two
        part.kill()
        part.start()
        cluster.ready()
        wait_for(lambda number=number: is_answered(number), tab.text, pause=0.5)
    assert (owner.session(session_id)["presence"], owner.granted(session_id)) == ("online", {"summaries"})
    assert not tab.part("notice").get_by_text("Skipped").is_visible()


def test_sockets_hold_no_database_connection_and_hints_no_redis_connection(cluster, laptop, watch):
    link, store = laptop.run(*BASH)["view_url"], redis.Redis.from_url(cluster.redis.url)
    for _ in range(200):
        watch(link, **cluster.plainly).joined()
    [(count, busy)] = cluster.nodes[0].sql(
        "SELECT count(*), count(*) FILTER (WHERE state <> 'idle') FROM pg_stat_activity WHERE datname = 'postgres'"
    )
    assert (count <= 31, busy <= 3) == (True, True)
    before = store.info()["total_connections_received"]
    sending = "from accounts import hints; import time\nfor n in range(1000): hints.send('topic', str(n))\n"
    cluster.nodes[0].manage("shell", "-c", f"{sending}while hints._publisher()._waiting.qsize(): time.sleep(0.01)")
    assert store.info()["total_connections_received"] - before < 10


def test_beat_knows_the_schedule_and_the_worker_runs_each_of_its_tasks(cluster, cleanup):
    node = cluster.nodes[0]
    cleanup((beat := Celery(node, "beat", "--loglevel", "DEBUG")).kill)
    names = [entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()]
    node.manage("shell", "-c", f"from config.celery import app\nfor name in {names}: app.send_task(name)")
    for name in names:
        wait_for(lambda name=name: name in beat.log.read_text(), beat.log.read_text)
        wait_for(
            lambda name=name: re.search(rf"{name}\[\S+ succeeded", cluster.worker.log.read_text()),
            cluster.worker.log.read_text,
        )


def test_a_deployment_check_is_clean_and_metrics_are_not_public(cluster):
    assert "no issues" in cluster.nodes[0].manage("check", "--deploy", "--fail-level", "WARNING")
    with pytest.raises(HTTPError, match="404"):
        direct.open(f"{cluster.nodes[0].url}/metrics")


def test_a_push_task_that_is_delivered_twice_pushes_once(cluster, owner, push_service):
    owner.api("PUT", "push/", **owner.subscription(**push_service.subscription))
    [(user_id,)] = cluster.nodes[0].sql("SELECT id FROM accounts_user WHERE username = ?", owner.name)
    sending = f"app.send_task('accounts.tasks.notify', [{user_id}, dict(title=title)], task_id=title)"
    cluster.nodes[0].manage(
        "shell", "-c", f"from config.celery import app\nfor title in ('twice', 'twice', 'last'): {sending}"
    )
    wait_for(lambda: {"title": "last"} in push_service.messages)
    assert push_service.messages.count({"title": "twice"}) == 1


def test_nginx_refuses_a_large_body_before_it_is_sent(cluster):
    with closing(HTTPConnection(cluster.plainly["via"].removeprefix("ws://"))) as connection:
        connection.request("POST", "/board/api/v1/tickets/", headers={"Content-Length": str(16 * 2**20 + 1)})
        assert connection.getresponse().status == 413


@pytest.fixture
def shipped_nginx(cluster, tmp_path, cleanup):
    """With its own routing, and without TLS."""

    def start(changes):
        text = (ROOT / "deploy/nginx.conf").read_text()
        for old, new in (changes | {f":842{n}": f":{node.port}" for n, node in enumerate(cluster.nodes, 1)}).items():
            assert old in text
            text = text.replace(old, new)
        text = re.sub(r"ssl_.*", "", text.replace("443 ssl", f"{ADDRESS}:{(port := free_port())}"))
        cleanup(Nginx(tmp_path, port, text).kill)
        return f"ws://{ADDRESS}:{port}"

    return start


@pytest.mark.parametrize("lowered", [{"connections 5000": "connections 3"}, {"100r/s": "1r/m", "=5000": "=2"}])
def test_nginx_refuses_too_many_connections_or_requests_from_an_address(shipped_nginx, laptop, watch, lowered):
    via = shipped_nginx(lowered)
    link = laptop.run(*BASH)["view_url"]
    for _ in range(3):
        watch(link, via=via).joined()
    with pytest.raises(InvalidStatus, match="429"):
        watch(link, via=via)


def test_nginx_routes_a_session_to_one_node_and_passes_over_it_when_it_stalls(
    cluster, shipped_nginx, laptop, watch, cleanup
):
    def sockets():
        return [len(psutil.Process(node.process.pid).net_connections()) for node in cluster.nodes]

    via, link, before = shipped_nginx({}), laptop.run(*BASH)["view_url"], sockets()
    for _ in range(40):
        watch(link, via=via).joined()
    gained = [now - then for now, then in zip(sockets(), before, strict=True)]
    assert min(gained) < 10 < 30 < max(gained)
    (chosen := cluster.nodes[gained.index(max(gained))]).signal(signal.SIGSTOP)
    cleanup(cluster.ready)
    cleanup(chosen.signal, signal.SIGCONT)
    assert watch(link, via=via, open_timeout=PATIENCE).socket.ping().wait(PATIENCE)


def test_nodes_print_no_set_up_link_and_the_workers_log_is_json(cluster):
    assert "/setup#" not in cluster.nodes[0].log.read_text()
    assert cluster.nodes[0].manage("setup_link").startswith(f"{cluster.url}/setup#")
    wait_for(lambda: '"logger": "celery' in cluster.worker.log.read_text(), cluster.worker.log.read_text)
