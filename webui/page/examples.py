"""What the page's "Try an example" buttons work on."""

from pathlib import Path

from inference.core.message import Message
from inference.core.pair import Pair
from inference.core.settings import Settings
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import Upload
from inference.pipelines.examples import contents
from inference.service.workspace import Workspace
from inference.translation.profile import Profile

LABEL = Message("Try an example", "试试示例")
ADDRESSES = ("北京市朝阳区望京SOHO塔1", "北京朝阳望京SOHO T1")
PAIRS = (
    ADDRESSES,
    ("杭州市西湖区青禾路18号青禾苑3栋2单元501室", "杭州西湖区青禾苑3-2-502"),
    ("深圳市南山区云溪路66号云溪大厦", "成都市武侯区云溪路66号"),
)
# The kind of job, its files and its columns.
ORDERS = "dedupe", [Upload(Path("example-orders.csv"), contents("orders.csv"))], ["address"]
# They are stored like any other, so they are ones that spoil no real translation.
TERMS = (Pair("", "", "Duiyi", ""), Pair("zh", "en", "对译示例商店", "Duiyi Example Shop"))
_LINES = {
    "en": (
        "Large cutting board made of bamboo",
        "Set of 4 white cups for tea and coffee",
        "SKU-0042",
        "Your order {number} will arrive on Monday.",
        "Please wash the <b>glass bottle</b> by hand.",
    ),
    "zh": (
        "大号竹制砧板",
        "白色茶杯咖啡杯4件套",
        "SKU-0042",
        "您的订单{number}将于周一送达。",
        "请手洗<b>玻璃瓶</b>。",
    ),
}


def lines_for(profile: Profile, targets: list[str]) -> tuple[str, tuple[str, ...]]:
    """The language of some example lines, and those lines."""
    source = "zh" if "en" in targets and "zh" in profile.sources else "en"
    return source, _LINES[source]


def translate_table(workspace: Workspace, profile: Profile, settings: Settings, targets: list[str]) -> str:
    targets = targets or [profile.usual_target]
    source, lines = lines_for(profile, targets)
    table = "sku,title\n" + "".join(f"{number:04},{line}\n" for number, line in enumerate(lines, 1))
    return workspace.submit(
        TranslationPlan.new(settings, source, targets, ["title"]), [Upload(Path("example.csv"), table.encode())]
    )


def any_job(workspace: Workspace, profile: Profile | None) -> str:
    if profile:
        return translate_table(workspace, profile, workspace.settings, [])
    kind, files, columns = ORDERS
    return workspace.submit(AddressPlan.new(kind, workspace.settings, columns), files)
