"""Acts on the results that `fewwords listen --json` prints. Each intent is a function."""

import json
import sys
import threading

timers: list[threading.Timer] = []


def switch_lights(state: str, room: str = "whole house") -> str:
    return f"Lights {state} in the {room}."


def dim_lights(brightness: str, room: str = "whole house") -> str:
    return f"Lights at {brightness}% in the {room}."


def start_timer(hours: str = "0", minutes: str = "0", seconds: str = "0") -> str:
    total = 3600 * int(hours) + 60 * int(minutes) + int(seconds)
    timer = threading.Timer(total, print, ["Time is up."], {"flush": True})
    timer.daemon = True  # it ends with the input
    timer.start()
    timers.append(timer)
    return f"Timer set for {total} seconds."


def cancel_timer() -> str:
    while timers:
        timers.pop().cancel()
    return "Timer cancelled."


ACTIONS = {each.__name__: each for each in (switch_lights, dim_lights, start_timer, cancel_timer)}

for line in sys.stdin:
    result = json.loads(line)
    if "intent" in result:  # refused speech has none
        print(ACTIONS[result["intent"]](**result["slots"]), flush=True)
