//! Finds where two threads' chains of calls part in the source, from their backtraces.
//!
//! The host's compiler copies calls into branches, drops the frames of tail calls, and leaves merged
//! calls without a line. None of that is the kernel's fault, so only two known places in one function
//! count as a fork.

struct Call<'a> {
    function: &'a str,
    /// `file:line:column`.
    place: Option<&'a str>,
}

/// The calls of a backtrace in std's full format, outermost first.
fn calls(backtrace: &str) -> impl Iterator<Item = Call<'_>> {
    let mut calls = Vec::<Call>::new();
    for line in backtrace.lines().map(str::trim) {
        match (line.strip_prefix("at "), calls.last_mut()) {
            (Some(place), Some(call)) => call.place = Some(place),
            _ => {
                let function = line.split_once(" - ").or(line.split_once(": "));
                calls.push(Call { function: function.map_or(line, |it| it.1), place: None });
            }
        }
    }
    calls.into_iter().rev()
}

/// The file, if the place has both a line and a column.
fn file(place: &str) -> Option<&str> {
    let [column, line, file] = place.rsplitn(3, ':').collect::<Vec<_>>().try_into().ok()?;
    [line, column].iter().all(|number| number.parse::<u32>().is_ok_and(|n| n > 0)).then_some(file)
}

/// The two places from which the threads made different calls.
pub fn find<'a>(first: &'a str, second: &'a str) -> Option<[&'a str; 2]> {
    let differ = |(a, b): &(Call, Call)| (a.function, a.place) != (b.function, b.place);
    let (a, b) = calls(first).zip(calls(second)).find(differ)?;
    let places = [a.place?, b.place?];
    (a.function == b.function && file(places[0])? == file(places[1])?).then_some(places)
}

#[cfg(test)]
mod tests {
    use super::find;

    fn trace(address: u32, function: &str, place: &str) -> String {
        format!(
            "0: 0x1 - helper\n at /k.rs:2:5\n1: {address:#x} - {function}\n{place}\
             2: 0x3 - run\n at /k.rs:30:1\n"
        )
    }

    #[test]
    fn only_two_known_places_in_one_function_are_a_fork() {
        let first = trace(7, "kernel", " at /k.rs:10:9\n");
        let other_line = trace(8, "kernel", " at /k.rs:12:9\n");
        assert_eq!(find(&first, &other_line), Some(["/k.rs:10:9", "/k.rs:12:9"]));
        let copied = trace(8, "kernel", " at /k.rs:10:9\n");
        let merged = trace(8, "kernel", "");
        let merged_in_a_line = trace(8, "kernel", " at /k.rs:10\n");
        let tail_called = trace(8, "inner", " at /k.rs:20:9\n");
        for second in [copied, merged, merged_in_a_line, tail_called] {
            assert_eq!(find(&first, &second), None, "{second}");
        }
    }
}
