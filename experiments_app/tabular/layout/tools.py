"""What each survey tool does to its exports. Column names and values are in lower case."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

PREVIEW, TEST, SPAM, REJECTED = "previews", "test responses", "spam responses", "rejected responses"
UNFINISHED = "unfinished responses"
KEEP = ""


@dataclass(frozen=True)
class Rule:
    """Why a row is set aside, by its value in a column."""

    column: str
    reasons: Mapping[str, str]
    otherwise: str = KEEP

    @property
    def marks_unfinished(self) -> bool:
        return UNFINISHED in self.reasons.values()


@dataclass(frozen=True)
class Tool:
    name: str
    marks: tuple[str, ...]  # the header has all the columns in one of these lists, which have commas between names
    first: str = ".*"  # and its first name has this pattern
    below: tuple[int, str] | None = None  # and so has the first cell of the record this far below
    subheader: Mapping[str, str] = field(default_factory=dict)  # column -> its pattern in a second header record
    placeholder: str | None = None  # a name of this pattern gives way to the one in the second record
    spanning: bool = False  # a blank name continues the one to its left, and the second record names its parts
    rules: tuple[Rule, ...] = ()
    form_status: str | None = None  # the pattern of the column that ends each form
    row_keys: tuple[str, ...] = ()  # with one of these columns, a record spans rows; its key is in the first column
    missing: tuple[str, ...] = ()  # markers of no answer
    groups: str | None = None  # stands between a group's name and a field's
    ids: tuple[str, ...] = ()  # where an id that was loaded into the tool comes back
    counter: bool = False  # the first column is called id or the like, but only numbers the responses
    writes_points: bool = False  # as its decimal mark, whatever the delimiter
    secondary: bool = False  # a table of repeats, which comes with a main table
    link: tuple[str, str] | None = None  # a repeat's column, and the main table's, that name its response


def _reasons(groups: Mapping[str, str]) -> dict[str, str]:
    return {value: reason for reason, values in groups.items() for value in values.split(",")}


IMPORT_IDS = r"""\{\s*["']importid["'].*"""
FORM_UNFINISHED = ("0", "incomplete")

_QUALTRICS = Tool(
    "Qualtrics",
    ("responseid,startdate,finished", "responseid,startdate,enddate,status", "responseid,responseset"),
    subheader={"startdate": r"\D+", "responseid": "response ?id"},
    rules=(
        Rule(
            "status",
            _reasons(
                {
                    PREVIEW: "1,survey preview,17,offline survey preview",
                    TEST: "2,survey test",
                    SPAM: "8,spam,9,survey preview spam,12,imported spam,40,ex spam",
                }
            ),
        ),
        Rule("distributionchannel", {"preview": PREVIEW, "test": TEST}),  # not translated, unlike Status
        Rule("finished", _reasons({UNFINISHED: "0,false"})),
    ),
    ids=("externalreference", "externaldatareference"),
    writes_points=True,
)
_NOT_APPROVED = _reasons({REJECTED: "not approved,validation_status_not_approved"})
_KOBO = Tool(
    "KoboToolbox",
    ("_uuid,_submission_time", "_id,_validation_status"),
    rules=(Rule("_validation_status", _NOT_APPROVED), Rule("_submission__validation_status", _NOT_APPROVED)),
    groups="/",
    writes_points=True,
)
_SURVEY_SOLUTIONS = Tool(
    "Survey Solutions",
    ("interview__key,interview__status", "interview__id,interview__status"),
    rules=(
        Rule(
            "interview__status",
            _reasons(
                {
                    REJECTED: "65,rejectedbysupervisor,125,rejectedbyheadquarters",
                    KEEP: ",100,completed,120,approvedbysupervisor,130,approvedbyheadquarters",
                }
            ),
            UNFINISHED,
        ),
    ),
    missing=("-999999999", "##n/a##"),
    writes_points=True,
)
_REDCAP = Tool(
    "REDCap",
    ("redcap_event_name", "redcap_repeat_instrument", "redcap_survey_identifier", "record_id", "record id,complete?"),
    form_status=r".+_complete|complete\?",
    row_keys=("redcap_event_name", "redcap_repeat_instrument", "event name", "repeat instrument"),
)

# The first that fits is taken.
TOOLS = (
    _QUALTRICS,
    replace(_QUALTRICS, marks=("v1,v2",), below=(1, "responseid"), placeholder=r"v\d+"),
    replace(_QUALTRICS, marks=("",), below=(2, IMPORT_IDS)),  # an export of chosen columns
    replace(_KOBO, marks=("_parent_index,_parent_table_name",), secondary=True),
    _KOBO,
    Tool(
        "SurveyCTO",
        ("key,formdef_version",),
        rules=(Rule("review_status", _reasons({KEEP: ",approved", REJECTED: "rejected"}), "responses not approved"),),
        groups="-",
    ),
    Tool(
        "ODK Central",
        ("submissiondate,key,submitterid", "submissiondate,key,reviewstate"),
        rules=(Rule("reviewstate", {"rejected": REJECTED}), Rule("status", {"not decrypted": "encrypted responses"})),
        groups="-",
    ),
    Tool("ODK", ("parent_key,key",), groups="-", secondary=True, link=("parent_key", "key")),
    Tool("ODK Briefcase", ("submissiondate,key",), groups="-"),
    _SURVEY_SOLUTIONS,
    replace(
        _SURVEY_SOLUTIONS,
        marks=("interview__key,interview__id",),
        secondary=True,
        link=("interview__id", "interview__id"),
    ),
    Tool(
        "LimeSurvey",
        ("id,submitdate,lastpage", "response id,date submitted,last page"),
        rules=(Rule("submitdate", {"": UNFINISHED}), Rule("date submitted", {"": UNFINISHED})),
        missing=("n/a",),
        counter=True,
        ids=("token", "access code"),
        writes_points=True,
    ),
    Tool(
        "SurveyMonkey",
        ("respondent id,collector id", "respondent_id,collector_id"),
        subheader={"respondent id": "", "respondent_id": ""},
        spanning=True,
        ids=("custom data 1", "custom_1"),
    ),
    _REDCAP,
    Tool("Microsoft Forms", ("id,start time,completion time",), first="id", counter=True),
    Tool("Google Forms", ("timestamp",), first="timestamp"),
)
