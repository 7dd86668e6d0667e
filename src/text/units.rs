use jiff::Timestamp;

/// `1234567` as `1,234,567`.
pub fn number(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// `1 file`, `2 files`.
pub fn count(value: usize, noun: &str) -> String {
    let plural = if value == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", number(value as u64))
}

/// A size in the units of the limits, where an MB is 2^20 bytes.
pub fn size(bytes: u64) -> String {
    let (value, unit) = match bytes {
        0..0x400 => return format!("{bytes} B"),
        0x400..0x10_0000 => (bytes as f64 / 1024.0, "kB"),
        _ => (bytes as f64 / 1024.0 / 1024.0, "MB"),
    };
    format!("{} {unit}", format!("{value:.1}").trim_end_matches(".0"))
}

/// The time from `then` to `now` in its largest whole unit, with that unit's name and symbol.
fn elapsed(then: Timestamp, now: Timestamp) -> Option<(usize, &'static str, &'static str)> {
    const DAY: i64 = 24 * 3600;
    let seconds = now.as_second() - then.as_second();
    [
        (365 * DAY, "year", "y"),
        (30 * DAY, "month", "mo"),
        (DAY, "day", "d"),
        (3600, "hour", "h"),
        (60, "minute", "m"),
    ]
    .into_iter()
    .find(|(length, ..)| seconds >= *length)
    .map(|(length, name, symbol)| ((seconds / length) as usize, name, symbol))
}

/// `2 hours ago`.
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    elapsed(then, now)
        .map_or("just now".into(), |(many, unit, _)| format!("{} ago", count(many, unit)))
}

/// `2h`, where there is little room.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    elapsed(then, now).map_or("now".into(), |(many, _, symbol)| format!("{many}{symbol}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_read_naturally() {
        assert_eq!(number(1_002_003), "1,002,003");
        assert_eq!(count(1, "file"), "1 file");
        assert_eq!([size(1023), size(1536), size(10 << 20)], ["1023 B", "1.5 kB", "10 MB"]);
        let at = |second| Timestamp::from_second(second).unwrap();
        assert_eq!(ago(at(0), at(7300)), "2 hours ago");
        assert_eq!(age(at(0), at(7300)), "2h");
        assert_eq!(ago(at(500), at(0)), "just now");
    }
}
