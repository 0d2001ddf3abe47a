"""Functions that other languages have and this one lacks, with what to write instead."""

_WAYS = {
    "today now current_date current_time current_timestamp getdate utcnow": (
        'a program has no clock: write `const today = date("2024-03-01")` and give it with --set, or assert a fact'
    ),
    "days_between day_diff days_diff date_diff datediff days_since days_until": (
        "subtract them: a date minus a date is days, as in ?to - ?from"
    ),
    "seconds_between minutes_between hours_between time_diff timediff timestampdiff": (
        "subtract them: a datetime minus a datetime is seconds, as in (?to - ?from) / 3600 for hours"
    ),
    "months_between month_diff months_diff": (
        "for calendar months, write 12 * (year(?to) - year(?from)) + month(?to) - month(?from)"
    ),
    "weeks_between": "a date minus a date is days, so write (?to - ?from) // 7",
    "days weeks add_days add_weeks date_add dateadd timedelta interval duration": (
        "add a number: days to a date, as in ?d + 30, or seconds to a datetime"
    ),
    "hours minutes seconds add_hours add_minutes add_seconds": "add seconds to a datetime, as in ?t + 2 * 3600",
    "months years add_years edate": "use add_months(?d, n), with 12 for each year",
    "start_of_month first_day month_start": "write ?d - day(?d) + 1",
    "end_of_month last_day month_end eomonth": "write add_months(?d - day(?d) + 1, 1) - 1",
    "day_of_week dayofweek isoweekday": "use weekday(?d), in which Monday is 1",
    "strftime format_date": 'use an f-string, as in f"{?d:%d.%m.%Y}"',
    "strptime parse_date to_date": "use date(text) or datetime(text), which read ISO 8601",
    "quantize round_half_up": "use round(?x, 2, half_up)",
}
INSTEAD = {name: way for names, way in _WAYS.items() for name in names.split()}
