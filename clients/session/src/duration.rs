//! Durations as people type and read them.

use std::time::Duration;

use crate::{Code, Error, Result, text::quoted};

/// Short enough that adding it to any clock cannot overflow.
const LONGEST: Duration = Duration::from_secs(100 * 366 * 86_400);

/// Reads `90m`, `7d`, `1h 30m` or `2 weeks`, in any letter case. It is at least a second.
pub fn parse(text: &str) -> Result<Duration> {
    let refuse = |why: &str| Error::new(Code::InvalidDuration, format!("{} {why}", quoted(text)));
    if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
        return Err(refuse("could mean minutes or months. Write 90min or 3months."));
    }
    match humantime::parse_duration(&text.trim().to_lowercase()) {
        Ok(duration) if duration.as_secs() == 0 => Err(refuse("is shorter than a second.")),
        Ok(duration) if duration > LONGEST => Err(refuse("is longer than 100 years.")),
        Ok(duration) => Ok(Duration::from_secs(duration.as_secs())),
        Err(_) => Err(refuse("is not a duration. Write a number and a unit: 90m, 12h or 7d.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_typed() {
        for (typed, seconds) in [("90m", 5_400), (" 7D ", 604_800), ("1h 30m", 5_400)] {
            assert_eq!(parse(typed).unwrap().as_secs(), seconds, "{typed}");
        }
        for (typed, seconds) in [("1.5h", 5_400), ("2 Weeks", 1_209_600), ("90MIN", 5_400)] {
            assert_eq!(parse(typed).unwrap().as_secs(), seconds, "{typed}");
        }
    }

    #[test]
    fn an_unclear_duration_is_refused() {
        for typed in ["7", "3M", "", "-1d", "0s", "1,5h", "500y"] {
            assert_eq!(parse(typed).unwrap_err().code, Code::InvalidDuration, "{typed}");
        }
    }
}
