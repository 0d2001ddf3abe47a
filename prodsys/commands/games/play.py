"""The `play` command."""

from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING, Any

from prodsys import games
from prodsys.commands.answers import asker
from prodsys.commands.arguments import count, rule_options
from prodsys.commands.context import Context
from prodsys.commands.file_options import add_input, add_output
from prodsys.commands.report_options import picture_options, pictured
from prodsys.commands.watchdog import watched
from prodsys.errors import InputError, LimitReached
from prodsys.files import composed, write_atomically
from prodsys.games.options import METHODS, MoveResult, settings_of
from prodsys.report import games as reports
from prodsys.report.report import ANSWER, GAVE_UP, INTERRUPTED, Report
from prodsys.text import counted, suggest

if TYPE_CHECKING:
    from prodsys.games.referee import Referee
    from prodsys.pictures.page import Picture

_LOADING_SECONDS = 1.0  # that a time to think leaves at least for reading the program and running its rules
_SEARCHING = ("method", "depth", "exact", "plain", "no_extension", "probcut", "book", "table")
# Each job by the option that asks for it, with the further options that it takes. None is play at the terminal.
_JOBS = {
    "perft": (),
    "build_table": (),
    "build_book": (*_SEARCHING, "plies", "from_games"),
    "match": (*_SEARCHING[1:], "games", "opening", "record"),
    "side": _SEARCHING,
    "best": (*_SEARCHING, "trace", "terms", "report", "graph"),
    None: _SEARCHING,
}


def play_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add = parser.add_argument
    add("--best", action="store_true", help="analyse the position, and do not play")
    add("--after", type=composed, default="", metavar="MOVES", help='start after these moves, as in "mark(5) mark(1)"')
    add("--method", metavar="M", help=f"{', '.join(METHODS)} (default: auto, for a second or the time limit)")
    add("--depth", type=count, metavar="N", help="search this many moves, those of chance included")
    add("--exact", action="store_true", help="search to the end of the game")
    add("--plain", action="store_true", help="neither order the moves nor keep a transposition table")
    add("--no-extension", action="store_true", help="auto: no quiescence search past the depth")
    add("--probcut", action="store_true", help="auto: skip lines that a shallow search says will fail; never exact")
    add("--lifted", action="store_true", help="search through the matcher, without grounding")
    add("--trace", action="store_true", help="show the tree with its values, alpha, beta and pruned moves")
    add("--terms", action="store_true", help="show each term's share of the evaluation")
    add("--perft", type=count, metavar="N", help="count the lines of play of exactly N moves")
    add(
        "--side",
        type=composed,
        metavar="PLAYER",
        help="whom you play: a player, both or none (default: the first player)",
    )
    add("--match", action="append", metavar="ENGINE", help="enter one, as in random, auto:0.1s or alpha-beta:4")
    add("--games", type=count, metavar="N", help="for each pair of engines in a match (default: 2)")
    add("--opening", type=count, metavar="N", help="start each game of a match with N random moves (default: 0)")
    add_output(parser, "--record", "write a match's games", is_the_result=True)
    add_input(parser, "--book", help="play from this opening book where it has a move")
    add_input(parser, "--table", help="look positions up in this endgame table")
    add_output(
        parser, "--build-book", "write an opening book, from searches or from recorded games", is_the_result=True
    )
    add_input(parser, "--from-games", help="the recorded games to build the book from")
    add("--plies", type=count, metavar="N", help="the moves that a book covers (default: 2, or 10 from games)")
    add_output(
        parser, "--build-table", "write an endgame table of all that can follow the position", is_the_result=True
    )
    picture_options(parser, "the game tree")


@pictured
def play(context: Context) -> Report:
    from prodsys.games.referee import Referee

    options = context.options
    job, started = _job(context), time.monotonic()
    settings = _settings(options)
    # Where moves are searched, the time limit is the time to think, and each search keeps to it by itself.
    thinks = job not in ("perft", "build_table") and not options.from_games
    limit = max(options.time_limit, _LOADING_SECONDS) if thinks and options.time_limit is not None else None
    with watched(limit if thinks else options.time_limit, options.memory_limit, context.line) as budget:
        program = context.read_program(budget)
        settings |= _stored(options)
        ask = asker(options.answers, context.line)
        referee = Referee(
            program, lifted=options.lifted, ask=ask, budget=budget, on_print=context.remark, seed=options.seed
        )
        context.keep(referee)
        referee.play_all(options.after)
        if thinks:
            budget.time_limit = float("inf")
        for name in settings.keys() & {"book", "table"}:
            settings[name].require_rules(referee.game)
        if job == "best":
            if options.time_limit:
                settings["time_limit"] = max(options.time_limit / 2, options.time_limit + started - time.monotonic())
            report = _analyse(referee, settings, context)
        elif job == "perft":
            lines = referee.perft(options.perft)
            stats = {**referee.space, "seconds": round(budget.elapsed, 3)}
            text = f"{counted(lines, 'line')} of {counted(options.perft, 'move')}"
            report = Report(ANSWER, {"status": "analysed", "count": lines, "stats": stats}, text)
        elif job == "match":
            report = _match(referee, settings, options)
        elif job in ("build_book", "build_table"):
            report = _build(referee, settings, options)
        else:
            from prodsys.commands.games.interactive import InteractiveGame

            report = InteractiveGame(referee, settings, context).run()
    return report


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _job(context: Context) -> str | None:
    """An option that the job would ignore is refused."""
    options = context.options
    names = dict.fromkeys(name for job, taken in _JOBS.items() for name in (job, *taken) if name)
    given = [name for name in names if getattr(options, name) is not None and getattr(options, name) is not False]
    job = next((name for name in _JOBS if name in given), None)
    if job is None and (options.trace or options.terms or context.as_json or context.wants_picture):
        job = "best"
    for name in given:
        if name != job and (name not in _JOBS[job] or (options.from_games and name in _SEARCHING)):
            owner = next(each for each, taken in _JOBS.items() if name in (each, *taken))
            if job is None or (owner != name and name not in _SEARCHING and job not in given):
                raise InputError(f"{_flag(name)} belongs to {_flag(owner or '')}", hint="add that, or leave this out")
            other = "from_games" if name in _JOBS[job] else job if job in given else "json"
            raise InputError(f"{_flag(name)} does not go with {_flag(other)}", hint="leave one out")
    if options.from_games and options.after:
        raise InputError("--after does not go with --from-games", hint="a recorded game starts at the first position")
    return job


def _settings(options: Namespace) -> dict[str, Any]:
    settings = {name: getattr(options, name) for name in ("depth", "exact", "time_limit", "plain", "probcut", "trace")}
    settings |= {"method": options.method or "auto", "extend": not options.no_extension}
    settings_of(settings)
    return settings


def _stored(options: Namespace) -> dict[str, games.Book | games.EndgameTable]:
    stored: dict[str, games.Book | games.EndgameTable] = {}
    if options.book is not None:
        stored["book"] = games.Book.read(options.book)
    if options.table is not None:
        stored["table"] = games.EndgameTable.read(options.table)
    return stored


def _analyse(referee: Referee, settings: dict[str, Any], context: Context) -> Report:
    options, measure = context.options, referee.game.program.evaluation
    if options.terms and measure is None:
        raise InputError("the program has no evaluation to show the terms of", hint="add an `evaluate` statement")
    first = referee.game.players[0]
    try:
        result = referee.best_move(**settings)
    except KeyboardInterrupt:
        if (known := referee.so_far()) is None:
            raise
        context.depict(partial(_picture_so_far, known))
        return reports.analysis_report(known, referee.turn, first)._replace(exit_code=INTERRUPTED)
    referee.clock.outer.lift()
    turn = referee.turn
    report = reports.analysis_report(result, turn, first)

    @context.depict
    def picture() -> Picture:
        from prodsys.pictures.games import AnalysisPicture

        return AnalysisPicture(result, referee, settings["method"])

    if options.terms and turn is not None:
        here = referee.terms()
        referee.play_all(result.line)
        report = reports.with_terms(report, here, referee.terms() if result.line and referee.turn is not None else [])
        referee.undo(len(result.line))
    return report


def _picture_so_far(result: MoveResult) -> Picture:
    from prodsys.pictures.games import GamePicture

    return GamePicture(result)


def _engine(text: str, shared: dict[str, Any]) -> dict[str, Any]:
    """`METHOD`, and after colons a depth, seconds, `exact`, `plain`, `probcut` or `no-extension`."""
    method, *words = text.lower().split(":")
    if method not in (*METHODS, "random"):
        names = (*METHODS, "random")
        raise InputError(
            f"there is no engine {method}", hint=suggest(method, names, f"choose from: {', '.join(names)}")
        )
    own: dict[str, Any] = {}
    for word in words:
        if method != "random" and word.isdecimal():
            own["depth"] = int(word)
        elif method != "random" and word.endswith("s") and word[:-1].replace(".", "", 1).isdecimal():
            own["time_limit"] = float(word[:-1])
        elif method != "random" and word in ("exact", "plain", "probcut", "no-extension"):
            own |= {"extend": False} if word == "no-extension" else {word: True}
        else:
            hint = (
                "write a method, and after colons a depth, a time such as 0.1s, exact, plain, probcut or no-extension"
            )
            raise InputError(f"cannot read `{word}` in the engine {text}", hint=hint)
    if method == "greedy" or own.keys() & {"depth", "time_limit", "exact"}:
        shared = shared | {"depth": None, "exact": False, "time_limit": None}
    return {"method": method} if method == "random" else shared | own | {"method": method}


def _match(referee: Referee, settings: dict[str, Any], options: Namespace) -> Report:
    from prodsys.games.match import Match

    engines = {}
    for place, text in enumerate(options.match):
        copy = options.match[: place + 1].count(text)
        engines[f"{text} ({copy})" if copy > 1 else text] = _engine(text, settings)
    match = Match(referee, engines, 2 if options.games is None else options.games, options.seed, options.opening or 0)
    exit_code, reason = ANSWER, ""
    try:
        match.run()
    except KeyboardInterrupt:
        exit_code, reason = INTERRUPTED, "interrupted"
    except LimitReached as limit:
        exit_code, reason = GAVE_UP, limit.message
    if options.record and match.played:
        write_atomically(options.record, reports.records_text(match.played))
    report = reports.match_report(match.scores(), match.played, {"seconds": round(referee.clock.elapsed, 3)})
    if reason:
        data = report.data | {"status": "gave_up", "reason": reason}
        return Report(exit_code, data, f"{report.text}\nGave up: {reason}.")
    return report


def _build(referee: Referee, settings: dict[str, Any], options: Namespace) -> Report:
    from prodsys.games import Book, EndgameTable
    from prodsys.games.match import for_play

    built: Book | EndgameTable
    if options.build_table is not None:
        built = EndgameTable.build(referee)
    elif options.from_games is not None:
        built = Book.from_games(referee, options.from_games, 10 if options.plies is None else options.plies)
    else:
        built = Book.from_searches(referee, 2 if options.plies is None else options.plies, **for_play(settings))
    path = options.build_table or options.build_book or ""
    built.write(path)
    stats = {"seconds": round(referee.clock.elapsed, 3)}
    data = {"status": "built", "file": path, "positions": len(built.entries), "stats": stats}
    return Report(ANSWER, data, f"Wrote an {built.KIND} of {counted(len(built.entries), 'position')} to {path}.")
