"""A small program that the tests of embedding and of explanation share."""

from prodsys import Engine, parse

TEXT = """\
type ward = waiting, emergency, isolation
relation patient(name: string, age: int, temperature: float = 37.0, ward: ward = waiting, seen: date = none)
relation symptom(name: string, sign: string)
facts patient("Zoë", 81, 38.6), patient(Omar, 34, 39.1), patient(Kai, 1), symptom(Omar, cough), open
derive fever(?n) if patient(name=?n, temperature=?t), ?t >= 38.0
derive frail(?n) if patient(name=?n, age=?a), (?a < 2 or ?a >= 75)
rule urgent priority 10
  if   patient(name=?n, ward=waiting) as ?p, fever(?n), frail(?n)
  then modify ?p(ward=emergency), print("urgent:", ?n)
rule isolate
  if   patient(name=?n, ward=waiting) as ?p, fever(?n), symptom(?n, cough)
  then modify ?p(ward=isolation), print("isolate:", ?n)
"""
CLINIC = parse(TEXT, name="clinic")


def engine_of(text, **options):
    return Engine(parse(text, name="t"), **options)


def after_run(text, **options):
    engine = engine_of(text, **options)
    engine.run()
    return engine
