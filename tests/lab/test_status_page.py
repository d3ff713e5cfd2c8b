"""The status page in headless Chromium."""

from datetime import datetime, timedelta, timezone

import pytest
from playwright.sync_api import expect

from ansible_collections.quorate.cluster.plugins.plugin_utils.status.details import Observed
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.page import write_page
from support.browser import chromium, visit
from support.invented import bad_night, finding, past_job, seeded_fleet, small_company, step

FINDINGS = [finding("group_broken", "db"), finding("no_spare_capacity", "kvm7")]
PLAN = {
    "waves": [[step("migrate", "db2", "kvm3", "kvm5")], [step("migrate", "git", "kvm3", "kvm1")]],
    "unplaced": [{"instance": "ci1", "reason": "No valid host"}],
}
PHONE = {"width": 390, "height": 844, "has_touch": True, "is_mobile": True}
LONG = "a-name-as-long-as-people-really-give-them.production.eu-west.example.org"

# The lowest contrast, by WCAG's formula, of any text with the nearest plain background behind it.
WORST_CONTRAST = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (v) => (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (element) => {
    const colour = parts(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  const written = (element) => element.matches("[data-name]:not(.stopped, .in, .out)")
    || [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return Math.min(...[...document.body.querySelectorAll("*")].filter(written).map((element) => {
    const ratio = light(parts(getComputedStyle(element).color)) / light(behind(element));
    return Math.max(ratio, 1 / ratio);
  }));
}"""
FOCUS_IS_SEEN = """() => {
  const target = document.activeElement.closest("label") ?? document.activeElement, box = target.getClientRects()[0];
  return target.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""
CUT_OFF = """() => [...document.querySelectorAll("#details, #details dd, #told, .sheet, .kind")]
  .filter((part) => part.scrollWidth > part.clientWidth || part.getBoundingClientRect().right > innerWidth)
  .map((part) => part.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. None may raise an error, open a dialog or ask for anything but itself."""
    pages = []

    def one_page(options=None, **content):
        path = tmp_path / f"{len(pages)}.html"
        write_page(path, **{"cluster": "c", "fleet": small_company(), "findings": FINDINGS, "history": [], **content})
        pages.append(visit(browser, path, **(options or {})))
        return pages[-1]

    yield one_page
    for page in pages:
        page.close()
        assert page.troubles == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def host(page, name):
    return page.locator(".host").filter(has=page.get_by_role("heading", name=name, exact=True))


def shown_hosts(page):
    return texts(page, ".host:not([hidden]) h4")


def chip(page, name):
    return page.locator(".chips > [data-i]:visible").filter(has=page.get_by_text(name, exact=True))


def details(page):
    return dict(zip(texts(page, "#details dt"), texts(page, "#details dd"), strict=True))


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")


def tab_to(page, name, key="Tab"):
    """Each stop on the way must be visible, and not lie under the bar of tools."""
    for _ in range(60):
        page.keyboard.press(key)
        assert page.evaluate(FOCUS_IS_SEEN), focused(page)
        if focused(page) == name:
            return
    raise AssertionError(f"{key} does not reach {name}")


def share_of_bar(page, name, instance):
    bar = host(page, name).locator(".bar")
    return bar.locator(f"[data-name={instance}]").bounding_box()["width"] / bar.bounding_box()["width"]


def test_with_no_script_it_names_everything_findings_first_and_its_bars_are_to_scale(show):
    page, fleet = show({"java_script_enabled": False}), small_company()
    words = page.inner_text("#hosts").split()
    assert all(one["name"] in words for one in fleet["hosts"] + fleet["instances"])
    assert texts(page, ".rack h3 bdi") == ["Rack A", "Rack B", "Rack C"]
    assert texts(page, "h2") == ["Findings", "Hosts", "Groups", "History"]
    assert "quorate.cluster.rebalance" in page.inner_text("#findings")
    assert not page.is_visible("#search")
    height = chip(page, "mail").bounding_box()["height"]
    chip(page, "mail").get_by_role("button").focus()
    assert chip(page, "mail").bounding_box()["height"] > 4 * height  # its details
    assert share_of_bar(page, "kvm1", "db1") == pytest.approx(64 / 256, abs=0.005)
    page.get_by_text("vCPUs", exact=True).last.click()
    assert share_of_bar(page, "kvm1", "db1") == pytest.approx(16 / 128, abs=0.005)


@pytest.mark.parametrize("markup", ["\"'><img src=x onerror=alert(1)>", "<script>alert(1)<!--{{ 6 * 7 }}&amp;"])
def test_every_name_stays_text(show, markup):
    rack = f"</style></script>{markup}"
    hosts = [{"name": f"{name}{markup}", "vcpus": 4, "memory_mb": 4096, "rack": rack} for name in "ab"]
    hosts[0]["resources"] = {markup: 1}
    instance = {"name": markup, "vcpus": 1, "memory_mb": 1024, "host": f"a{markup}", "groups": [markup]}
    move = step("migrate", markup, f"a{markup}", f"b{markup}")
    who = dict.fromkeys(("user", "controller", "inventory", "awx_job", "finished"), markup)
    page = show(
        cluster=markup,
        fleet={"hosts": hosts, "groups": [{"name": markup, "policy": "affinity"}], "instances": [instance]},
        findings=[finding("group_broken", markup, rack), finding(markup, markup)],
        history=[past_job(markup, [markup], markup, steps=[move], reasons=[rack], destination=[markup], **who)],
        job={"job": markup, "target": [markup], "destination": [markup], "outcome": "half done", "reasons": [rack]},
        notes=[rack],
        observed={markup: Observed([rack])},
        plan={"waves": [[move]], "unplaced": [{"instance": markup, "reason": rack}]},
        master={markup: {"outcome": "agreed", "master": markup, "silent": []}},
    )
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.title().startswith(markup) and texts(page, ".rack h3 bdi") == [f"Rack {rack}"]
    assert texts(page, ".chips bdi") == [markup, markup] and shown_hosts(page) == [f"a{markup}", f"b{markup}"]
    page.hover(".chips li")
    assert page.inner_text("#told").startswith(markup)
    page.fill("#search", markup)
    page.click("#next")
    assert details(page).items() >= {"Addresses": rack, "Finding": rack, "Left undone": rack}.items()
    assert texts(page, "#hits bdi")[0] == markup and page.locator("img").count() == 0
    page.fill("#search", f"b{markup}")
    assert shown_hosts(page) == [f"b{markup}"] and page.locator("img").count() == 0


def test_a_groups_members_light_up_together(show):
    page = show()
    page.hover(".chips li:has-text('etcd2')")
    assert texts(page, ".chips .lit") == ["etcd1", "etcd2", "etcd3"] and page.locator(".bar .lit").count() == 3
    page.hover("h1")
    assert texts(page, ".lit") == []
    page.click("#findings a :text-is('db')")
    page.hover(".chips li:has-text('wiki')")
    assert texts(page, ".chips .lit") == ["db1", "db2", "db3"]
    page.keyboard.press("Escape")
    assert texts(page, ".lit") == []


def test_search_finds_instances_hosts_and_racks(show):
    page = show()
    page.keyboard.press("/")
    page.keyboard.type("CACHE")
    assert shown_hosts(page) == ["kvm1", "kvm5", "kvm8"] and page.inner_text("#told").startswith("Found 3 instances")
    for wanted, hosts in (("rack b", ["kvm4", "kvm5", "kvm6"]), ("(.*", []), ("kvm2", ["kvm2"])):
        page.fill("#search", wanted)
        assert shown_hosts(page) == hosts
    page.click("#findings a :text-is('kvm7')")
    assert host(page, "kvm7").is_visible()


def test_two_groups_do_not_light_up_as_one_and_each_is_counted_in_its_own_scope(show):
    fleet = small_company()
    fleet["instances"][0]["groups"] = ["db", "ci"]
    page = show(fleet=fleet)
    chip(page, "db1").hover()
    marks = {name: chip(page, name).get_attribute("data-mark") for name in ("db2", "db3", "ci1", "ci4")}
    colours = {name: chip(page, name).evaluate("chip => getComputedStyle(chip).backgroundColor") for name in marks}
    assert marks["db2"] == marks["db3"] != marks["ci1"] == marks["ci4"] and colours["db2"] != colours["ci1"]
    assert f"{marks['db2']}db: 3 members in 2 racks" in page.text_content("#told")
    assert f"{marks['ci1']}ci: 5 members on 5 hosts" in page.text_content("#told")
    assert page.evaluate(WORST_CONTRAST) >= 4.5


def test_one_hit_shows_its_details_at_once_and_an_exact_name_ranks_first(show):
    fleet = small_company()
    fleet["instances"] += [{"name": name, "host": "kvm1", "vcpus": 1, "memory_mb": 512} for name in ("a-logs", "logs2")]
    page = show(fleet=fleet, observed={"git": Observed(["10.0.0.11"]), "dns2": Observed(["10.0.0.1"])})
    order = shown_hosts(page)
    page.fill("#search", "wareh")
    assert page.inner_text("#details h5") == "warehouse on kvm7"
    page.fill("#search", "log")
    assert not page.is_visible("#details")
    page.fill("#search", " Logs")
    assert texts(page, "#hits bdi") == ["logs", "logs2", "a-logs"] and shown_hosts(page) == ["kvm7", "kvm1"]
    assert page.inner_text("#details h5") == "logs on kvm7"
    page.click("#hits button:has-text('a-logs')")
    assert details(page)["Size"] == "1 vCPU, 0.5 GiB of memory"
    page.fill("#search", "10.0.0.1")
    assert texts(page, "#hits bdi") == ["dns2", "git"] and page.inner_text("#details h5") == "dns2 on kvm7"
    page.fill("#search", "stopped")
    assert texts(page, "#hits bdi") == ["backup", "staging"]
    page.fill("#search", "")
    assert shown_hosts(page) == order


def test_on_a_phone_details_are_whole_and_at_the_guest_and_nothing_scrolls_sideways(show):
    fleet = small_company()
    fleet["instances"].append({"name": LONG, "host": "kvm9", "vcpus": 2, "memory_mb": 1536, "groups": ["ci", "web"]})
    jobs = [past_job("drain", [LONG], "refused", reasons=[LONG]), past_job("place", None, "half done")]
    page = show(PHONE, fleet=fleet, history=jobs, plan=PLAN, findings=[finding("not_running", LONG)])
    for name, storage in (("mail", "200 GiB on local storage"), ("db1", "640 GiB on shared storage ceph")):
        chip(page, name).tap()
        assert details(page)["Storage"] == storage
        at, box = chip(page, name).bounding_box(), page.locator("#details").bounding_box()
        assert 0 <= box["y"] - at["y"] - at["height"] < 16 and at["height"] >= 24
        expect(page.locator("#details")).to_be_in_viewport(ratio=1)
    page.tap("#details .close")
    assert not page.is_visible("#details")
    for find_it in (lambda: page.tap("#findings a"), lambda: page.fill("#search", "as-long")):
        find_it()
        assert details(page)["Finding"].endswith(LONG) and page.evaluate(CUT_OFF) == []
        for part in ("#details", "#search", "#next"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [390, 390]
    page.fill("#search", "")
    assert page.evaluate(CUT_OFF) == []
    assert texts(page, "#history tbody th") == [f"drain {LONG}", "place target not recorded"]
    assert [words.split(" ", 1)[1] for words in texts(page, "#history .badge")] == ["refused", "half done"]


@pytest.mark.parametrize("width", [1280, 390])
def test_by_keyboard_alone(show, width):
    done = past_job("drain", ["kvm6"], "done", steps=[step("migrate", "git", "kvm6", "kvm3")])
    page = show({"width": width, "height": 600}, plan=PLAN, history=[done])
    press = page.keyboard.press
    tab_to(page, "Hosts")
    press("Enter")
    tab_to(page, "Next wave")
    press("Enter")
    tab_to(page, "etcd1")
    assert texts(page, ".chips .lit") == ["etcd1", "etcd2", "etcd3"]
    press("Enter")
    assert details(page)["Storage"] == "80 GiB on shared storage ceph"
    expect(page.get_by_role("button", name="etcd1", expanded=True)).to_be_focused()
    tab_to(page, "etcd")
    press("Escape")
    assert focused(page) == "etcd1" and not page.is_visible("#details")
    press("/")
    page.keyboard.type("queue")
    tab_to(page, "queue2 on kvm4")
    press("Space")
    assert (focused(page), page.inner_text("#details h5")) == ("queue2", "queue2 on kvm4")
    press("/")
    page.keyboard.type("web6")
    press("Enter")
    press("Escape")
    press("Escape")
    assert (focused(page), len(shown_hosts(page)), page.input_value("#stage")) == ("web6", 9, "0")
    tab_to(page, "1 migrated")
    press("Enter")
    assert "kvm6 → kvm3" in page.inner_text("#history")
    tab_to(page, "mail", "Shift+Tab")


def test_a_refused_job_says_so_and_draws_no_move(show):
    page = show(plan=PLAN, findings=[], job={"job": "drain", "target": ["kvm3"], "outcome": "refused"})
    assert page.inner_text("h1") == "drain kvm3 ! would be refused" and "No valid host" in page.inner_text("#plan")
    assert page.locator("h1 .good, #stage, .chips :is(.in, .out)").count() == 0 and "→" not in page.inner_text("body")
    page.click("summary:has-text('quorate_allow_partial')")
    assert "kvm3 → kvm5" in page.inner_text("#plan")


def test_counts_details_and_a_search_follow_the_wave(show):
    page = show(plan=PLAN)

    def counts():
        return *texts(page, ".rack h3 .quiet span")[:2], page.text_content("#groups tr:has-text('db1') .spread")

    assert counts() == ("12 → 11 instances", "10 → 11 instances", "3 members in 2 → 3 racks")
    assert chip(page, "db2").all_inner_texts() == ["db2 to kvm5, wave 1", "db2 from kvm3, wave 1"]
    page.click("#next")
    assert counts() == ("12 instances", "10 instances", "3 members in 2 racks")
    page.fill("#search", "db2")
    for hosts in (["kvm3"], ["kvm3", "kvm5"], ["kvm5"]):
        assert shown_hosts(page) == hosts and page.inner_text("#details h5") == f"db2 on {hosts[0]}"
        page.click("#next")
    page.fill("#search", "")
    assert counts() == ("11 instances", "11 instances", "3 members in 3 racks") and chip(page, "db2").count() == 1


def test_an_old_page_says_how_old_it_is(show):
    page = show()
    page.clock.set_fixed_time(datetime.now(timezone.utc) + timedelta(hours=3, minutes=30))
    page.reload()
    assert page.inner_text(".top p").endswith("UTC, 3 hours ago")


def test_a_plan_is_shown_wave_by_wave_and_an_instance_in_flight_counts_on_both_hosts(show):
    page = show(plan=PLAN)
    assert "No valid host" in page.inner_text("#plan") and "Wave 2" in page.inner_text("#plan")

    def stage():
        figures = [host(page, name).locator(".m b").inner_text() for name in ("kvm3", "kvm5")]
        copies = page.locator(".chips li:visible", has_text="db2").count()
        page.click("#next")
        return copies, *figures

    whole, before, first, second, after = (stage() for _ in range(5))
    assert whole == stage() == (2, "55% → 20%", "48% → 73%")
    assert [before, first] == [(1, "55%", "48%"), (2, "55%", "73%")]
    assert [second, after] == [(1, "30%", "73%"), (1, "20%", "73%")]


def test_it_reads_in_light_and_dark_and_fits_a_phone(show):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = show({"color_scheme": scheme, "width": 360}, plan=PLAN, **bad_night())
        chip(page, "mail").click()
        assert page.evaluate(WORST_CONTRAST) >= 4.5 and details(page)["State"] == "paused: ioerror"
        page.keyboard.press("Escape")
        page.hover(".chips li:has-text('web1')")
        assert page.evaluate(WORST_CONTRAST) >= 4.5
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_without_colour_words_and_signs_tell_the_states_apart(show):
    page = show({"forced_colors": "active"})
    assert "maintenance" in host(page, "kvm6").inner_text() and "backup stopped" in host(page, "kvm6").inner_text()
    assert "! no spare" in host(page, "kvm7").inner_text()
    night = show({"forced_colors": "active"}, **bad_night())
    assert "degraded" in host(night, "kvm9").locator(".badge").inner_text()
    assert (
        "mail paused: ioerror" in host(night, "kvm5").inner_text() and "gpu 2 of 4" in host(night, "kvm7").inner_text()
    )
    assert "!" in page.locator(".chips .faulty").first.evaluate("chip => getComputedStyle(chip, '::before').content")


def test_a_thousand_hosts_have_a_map_and_a_wave_shows_only_its_own(show):
    fleet = seeded_fleet(1000)
    mover = fleet["instances"][0]
    page = show(fleet=fleet, findings=[], plan={"waves": [[step("migrate", mover["name"], mover["host"], "kvm1")]]})
    assert page.locator(".map a").count() == 1000 and page.locator(".chips li").count() == 10_001
    page.select_option("#stage", "1")
    assert shown_hosts(page) == ["kvm1", mover["host"]]
    page.fill("#search", fleet["instances"][-1]["name"])
    expect(page.locator("#details")).to_be_in_viewport(ratio=1, timeout=120_000)
    page.fill("#search", "kvm2")
    assert shown_hosts(page)[0] == "kvm2"
    page.keyboard.press("Escape")
    assert shown_hosts(page) == ["kvm1", mover["host"]]
    page.click(".map a[title=kvm1000]")
    expect(host(page, "kvm1000")).to_be_in_viewport(timeout=120_000)
