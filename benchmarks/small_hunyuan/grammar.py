"""Shop sentences in Chinese and English. Each Chinese sentence has exactly one right translation."""

import re
from string import Formatter
from typing import NamedTuple


class Both(NamedTuple):
    zh: str
    en: str


def _words(listing):
    return [Both(*entry.strip().split(" ", 1)) for entry in listing.split(",")]


# Every plural is made with an s.
PRODUCTS = _words(
    """背包 backpack, 水壶 kettle, 砧板 cutting board, 保温杯 vacuum flask, 台灯 desk lamp, 雨伞 umbrella, 枕头 pillow,
    毛毯 blanket, 钱包 wallet, 行李箱 suitcase, 茶壶 teapot, 花瓶 vase, 椅子 chair, 桌子 table, 镜子 mirror, 碗 bowl,
    盘子 plate, 勺子 spoon, 毛巾 towel, 帽子 hat, 篮子 basket, 风扇 fan, 闹钟 alarm clock, 相框 photo frame,
    手机壳 phone case, 衣架 hanger, 托盘 tray, 煎锅 frying pan, 键盘 keyboard, 充电器 charger, 笔记本 notebook"""
)
# Only a glossary asks for these.
OTHER_NAMES = _words("双肩包 rucksack, 暖瓶 travel mug, 案板 chopping block, 阳伞 parasol, 靠垫 cushion, 荷包 purse")
COLOURS = _words(
    "红色 red, 蓝色 blue, 绿色 green, 黑色 black, 白色 white, 灰色 grey, 黄色 yellow, 粉色 pink, 棕色 brown"
)
MATERIALS = _words(
    """竹制 bamboo, 木制 wooden, 不锈钢 stainless steel, 陶瓷 ceramic, 玻璃 glass, 塑料 plastic, 皮革 leather,
    纯棉 cotton"""
)
MONTHS = ("January", "February", "March", "April", "May", "June")
MONTHS += ("July", "August", "September", "October", "November", "December")
_WORDS = {
    "part": _words("滤网 filter, 盖子 lid, 手柄 handle, 底座 base, 内衬 lining, 外壳 cover, 支架 stand"),
    "appliance": _words("洗碗机 dishwasher, 微波炉 microwave, 烤箱 oven, 冰箱 fridge, 洗衣机 washing machine"),
    "city": _words(
        "杭州 Hangzhou, 上海 Shanghai, 深圳 Shenzhen, 北京 Beijing, 成都 Chengdu, 义乌 Yiwu, 广州 Guangzhou"
    ),
    "weekday": _words("周一 Monday, 周二 Tuesday, 周三 Wednesday, 周四 Thursday, 周五 Friday, 周六 Saturday"),
    "colour": COLOURS,
}
_UNITS = {
    "price": _words("元 yuan"),
    "length": _words("厘米 cm, 毫米 mm"),
    "weight": _words("克 g, 千克 kg"),
    "volume": _words("毫升 ml"),
}
# Duiyi hides these from the model.
_PLACEHOLDERS = {
    "name": ("{name}", "{{buyer.name}}", "%(user)s"),
    "order": ("{order_id}", "${order}", "%1$s"),
    "day": ("{date}", "{{eta}}", "%2$s"),
    "link": ("https://shop.example/help", "www.shop.example/faq", "{url}"),
}
# A slot whose name ends in a digit is a second one of its kind.
_CLAUSES = (
    Both("这款{item}售价{price}", "this {item} costs {price}"),
    Both("这款{item}重{weight}", "this {item} weighs {weight}"),
    Both("这款{item}长{length}、宽{length2}", "this {item} is {length} long and {length2} wide"),
    Both("这款{item}的容量是{volume}", "the capacity of this {item} is {volume}"),
    Both("{item}的{part}可以拆卸", "the {part} of the {item} can be removed"),
    Both("这款{item}不含{part}", "this {item} comes with no {part}"),
    Both("这款{item}也有{colour}的", "this {item} also comes in {colour}"),
    Both("我们将于{weekday}从{city}发出{item}", "we will send the {item} from {city} on {weekday}"),
    Both("{city}仓库还有{count}个{item}", "there are {count} {item}s left in the {city} warehouse"),
    Both("每箱装有{count}个{item}", "each box holds {count} {item}s"),
    Both("{item}已售出{sales}件", "we have sold {sales} {item}s"),
    Both("{date}之前{item}打{discount}折", "the {item} is {discount}% off until {date}"),
    Both("满{price}包邮", "shipping is free from {price}"),
    Both("请勿将{item}放入{appliance}", "do not put the {item} in the {appliance}"),
    Both("{count}天内可以退换{item}", "you can return the {item} within {count} days"),
    Both("{item}适用于{code}型号", "the {item} fits model {code}"),
    Both("使用前请先清洗{part}", "please rinse the {part} before use"),
    Both("您的订单{order}已经发货", "your order {order} has shipped"),
    Both("预计{day}送达", "it will arrive on {day}"),
    Both("{name}在{day}购买了{item}", "{name} bought the {item} on {day}"),
    Both("我们已于{day}把{item}寄给{name}", "we posted the {item} to {name} on {day}"),
    Both("订单{order}中的{item}暂时缺货", "the {item} in order {order} is out of stock"),
    Both("详情请访问{link}", "visit {link} for help"),
)
_TITLES = (
    Both("{goods}", "{goods}"),
    Both("{goods} {volume}", "{volume} {goods}"),
    Both("{goods} {count}件装", "pack of {count} {goods}s"),
    Both("带{part}的{goods}", "{goods} with {part}"),
)
_JOINTS = (Both("，", ", and "), Both("，或者", ", or "), Both("，但是", ", but "))
# 笔记本 is a notebook, but a laptop among these.
AMBIGUOUS = PRODUCTS[-1]
COMPUTER_PARTS = PRODUCTS[-3:-1]


def in_context(sentence, context=""):
    """The sentence with the English that it has after the Chinese `context`."""
    if any(part.zh in context + sentence.zh for part in COMPUTER_PARTS):
        return sentence._replace(en=sentence.en.replace(AMBIGUOUS.en, "laptop"))
    return sentence


def fragments():
    """The words and the fixed stretches of text that every sentence is made of."""
    lists = (PRODUCTS, OTHER_NAMES, COLOURS, MATERIALS, _JOINTS, _CLAUSES, _TITLES, *_WORDS.values(), *_UNITS.values())
    for entry in (entry for entries in lists for entry in entries):
        yield from filter(None, re.split(r"\{\w+\}", entry.zh))
        for english in filter(None, map(str.strip, re.split(r"\{\w+\}", entry.en))):
            yield from (english, f" {english}", _capitalised(english))
    yield from (" laptop", "月", "日", "万", "。", " {", *(f" {month}" for month in MONTHS))


def _capitalised(text):
    return re.sub(r"^(<\w+>)?[a-z]", lambda start: start[0][:-1] + start[0][-1].upper(), text)


class Grammar:
    def __init__(self, chance):
        self._chance = chance

    def sentence(self, product=None):
        """A product's title, or a sentence of one or two clauses. With a `product`, it names that one."""
        while True:
            sentence = self._draw(product)
            if not product or product.zh in sentence.zh:
                return in_context(sentence._replace(en=_capitalised(sentence.en)))

    def _draw(self, product):
        chance = self._chance
        self._product, self._tags_left = product, chance.choice((0, 0, 0, 1, 2))
        if chance.random() < 0.12:
            return self._fill(chance.choice(_TITLES))
        first, second = (self._fill(clause) for clause in chance.sample(_CLAUSES, 2))
        if chance.random() < 0.6:
            return Both(f"{first.zh}。", f"{first.en}.")
        joint = chance.choices(_JOINTS, (4, 1, 1))[0]
        return Both(f"{first.zh}{joint.zh}{second.zh}。", f"{first.en}{joint.en}{second.en}.")

    def _fill(self, template):
        slots = {name: self._slot(name.rstrip("2")) for _, name, _, _ in Formatter().parse(template.zh) if name}
        return Both(
            template.zh.format(**{name: words.zh for name, words in slots.items()}),
            template.en.format(**{name: words.en for name, words in slots.items()}),
        )

    def _slot(self, kind):
        chance = self._chance
        if kind in _WORDS:
            return chance.choice(_WORDS[kind])
        if kind in _UNITS:
            number, unit = self._number(), chance.choice(_UNITS[kind])
            return self._tagged(Both(number + unit.zh, f"{number} {unit.en}"))
        if kind in _PLACEHOLDERS:
            return _same(chance.choice(_PLACEHOLDERS[kind]))
        if kind in ("item", "goods"):
            return self._item(is_described=kind == "goods")
        if kind == "count":
            return _same(str(chance.randint(2, 99)))
        if kind == "code":
            return _same(chance.choice("ABKMSTXZ") + str(chance.randint(1, 999)))
        if kind == "sales":
            myriads = chance.randint(1, 99)
            return Both(f"{myriads}万", f"{10_000 * myriads:,}")
        if kind == "discount":
            tenths_paid = chance.randint(3, 9)
            return Both(str(tenths_paid), str(100 - 10 * tenths_paid))
        month, day = chance.randint(1, 12), chance.randint(1, 28)
        return Both(f"{month}月{day}日", f"{day} {MONTHS[month - 1]}")

    def _number(self):
        chance = self._chance
        whole = chance.randint(2, chance.choice((99, 999)))
        return f"{whole}.{chance.randint(1, 9)}" if chance.random() < 0.25 else str(whole)

    def _item(self, is_described):
        chance = self._chance
        words = [self._tagged(chance.choice(COLOURS))] if chance.random() < 0.5 else []
        if chance.random() < 0.5 or (is_described and not words):
            words.append(chance.choice(MATERIALS))
        words.append(self._product or chance.choice(PRODUCTS))
        self._product = None
        return Both("".join(word.zh for word in words), " ".join(word.en for word in words))

    def _tagged(self, words):
        """Formatting as a document's segment carries it, or as HTML in a cell does."""
        if not self._tags_left:
            return words
        tag = self._chance.choice((self._tags_left, "bi"[self._tags_left - 1]))
        self._tags_left -= 1
        return Both(*(f"<{tag}>{text}</{tag}>" for text in words))


def _same(text):
    return Both(text, text)
