"""Wrote `stored/accumulators.*`, with the released wheel: `python -m ec0e515.write_accumulators`.

A later wheel would write files that prove nothing.
"""

import json
import pickle
from itertools import cycle, product

from .accumulators import CONTENTS, PICKLES, RECIPES


def main():
    pickles, lines = {}, []
    # An odd number of protocols, so that each meets both states.
    protocols = cycle([2, 4, 5])
    for (recipe_name, recipe), state in product(RECIPES.items(), ["new", "updated"]):
        name, totals = f"{recipe_name}, {state}", recipe.new()
        if state == "updated":
            recipe.update(totals)
            recipe.update_closely(totals)
        pickles[name] = pickle.dumps(totals, next(protocols))
        record = {"name": name, "recipe": recipe_name, "stored": recipe.read(totals)}
        recipe.update_closely(totals)
        lines.append(json.dumps({**record, "counted_on": recipe.read(totals)}) + "\n")
    PICKLES.write_bytes(pickle.dumps(pickles))
    CONTENTS.write_text("".join(lines))


if __name__ == "__main__":
    main()
