"""Invented addresses, and running a command on them."""

import csv
import random

from webui.cli import main

_AREAS = ("浙江省 杭州市 西湖区", "江苏省 南京市 鼓楼区", "广东省 深圳市 南山区", "四川省 成都市 武侯区")


def sources(count=300):
    """With their parts labelled, as `benchmarks.support.respelling` takes them."""
    generator = random.Random(0)
    names = generator.sample(
        [
            one + other
            for one in "青金翠碧紫白丹银玉红绿宝兰枫春秋星月松梅"
            for other in "禾竹溪云霞泉峰林桐荷杉鹤麟涛岚晖璟澜亭波"
        ],
        count,
    )
    return [
        [
            *zip(("prov", "city", "district"), generator.choice(_AREAS).split(), strict=True),
            *(("road", f"{generator.choice(names)}路"), ("roadno", f"{generator.randint(1, 999)}号")),
            ("poi", name + generator.choice(("苑", "花园", "大厦", "公寓"))),
        ]
        for name in names
    ]


def duiyi(*arguments):
    return main(list(map(str, arguments)))


def write(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **dialect))


FLAT = "杭州市西湖区青禾苑3栋2单元501室"
DOUBTFUL = (FLAT, FLAT.replace("2单元", ""))
PAIRS = [DOUBTFUL, (FLAT, "青禾路18号"), ("西湖区青禾苑", "杭州市青禾路18号青禾大厦8栋")]
