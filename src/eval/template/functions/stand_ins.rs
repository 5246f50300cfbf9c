//! Functions that read the clock, chance, the network or a cluster. Here they give the same on
//! every run.

use super::{Call, CallError, Outcome, Table};
use crate::eval::template::{Object, Value};

const TIME: &str = "time.Time";
/// It is always Go's reference time, which every layout formats as the layout itself.
const NOW: &str = "2006-01-02 15:04:05 +0000 UTC";
const NOW_SECONDS: i64 = 1_136_214_245;

pub const TABLE: Table = &[
    ("now", now),
    ("toDate", now),
    ("dateModify", now),
    ("date_modify", now),
    ("must_date_modify", now),
    ("date", date),
    ("dateInZone", date),
    ("date_in_zone", date),
    ("htmlDate", |_| Ok(NOW[..10].into())),
    ("htmlDateInZone", |_| Ok(NOW[..10].into())),
    ("unixEpoch", |_| Ok(NOW_SECONDS.to_string().into())),
    ("ago", |_| Ok("0s".into())),
    ("duration", |call| Ok(duration(call.integer(0)?).into())),
    ("durationRound", |call| {
        call.map_text(|text| {
            text.split_inclusive(['h', 'm', 's']).next().unwrap_or("0s").to_owned()
        })
    }),
    ("lookup", |_| Ok(Value::empty_map())),
    ("getHostByName", |_| Ok("".into())),
    ("randInt", |call| Ok(call.integer(0)?.into())),
    ("shuffle", |call| Ok(call.get(0)?.clone())),
    // A made-up string would pass for a password that is written in the files.
    ("randAlphaNum", unknowable),
    ("randAlpha", unknowable),
    ("randNumeric", unknowable),
    ("randAscii", unknowable),
    ("randBytes", unknowable),
    ("uuidv4", unknowable),
    ("bcrypt", unknowable),
    ("htpasswd", unknowable),
    ("derivePassword", unknowable),
    ("encryptAES", unknowable),
    ("decryptAES", unknowable),
    ("genPrivateKey", unknowable),
    ("buildCustomCert", unknowable),
    ("genCA", unknowable),
    ("genCAWithKey", unknowable),
    ("genSelfSignedCert", unknowable),
    ("genSelfSignedCertWithKey", unknowable),
    ("genSignedCert", unknowable),
    ("genSignedCertWithKey", unknowable),
];

pub fn call_method(object: &Object, method: &str, arguments: &[Value]) -> Option<Value> {
    (object.kind == TIME).then(|| match method {
        "Format" => formatted(arguments.first().and_then(Value::as_str).unwrap_or_default()),
        "Unix" => NOW_SECONDS.into(),
        "UnixMilli" => (NOW_SECONDS * 1000).into(),
        "UnixNano" => (NOW_SECONDS * 1_000_000_000).into(),
        "Year" => 2006i64.into(),
        _ => Value::object(TIME, NOW.into()),
    })
}

fn unknowable(_: &Call) -> Outcome {
    Err(CallError::Unknowable)
}

fn now(_: &Call) -> Outcome {
    Ok(Value::object(TIME, NOW.into()))
}

fn date(call: &Call) -> Outcome {
    Ok(formatted(&call.text(0)?))
}

fn formatted(layout: &str) -> Value {
    layout.replace("Z07:00", "Z").replace("-0700", "+0000").replace("MST", "UTC").into()
}

fn duration(seconds: i64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    }
}
