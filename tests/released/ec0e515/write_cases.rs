//! Wrote `stored/*.jsonl`, as an example of the released commit. No later build compiles it.
//!
//! `twinops verify --random` saves a failing case as these are: its `Display`, on a line.

use twinops_verify::RandomCases;

/// Each is the texts that one case must have. No op here has a result that may be refined.
const ANSWERED: &[&[&str]] = &[
    &[r#""op":"histogram""#, r#""steps""#, r#""expected_edges""#],
    &[r#""op":"histogram""#, r#""range""#, r#""output""#],
    &[r#""op":"histogram""#, r#""f16_as_f32":true"#, r#""dtype":"f16""#],
    &[r#""op":"histogram_fixed_width""#, r#""view""#],
    &[r#""op":"confusion_matrix""#, r#""ignore_label""#, r#""order""#],
    &[r#""op":"confusion_matrix""#, r#""out_of_range":"ignore""#, r#""deferred":true"#],
    &[r#""op":"confusion_matrix""#, r#""any_sum_order":true"#],
    &[r#""op":"gather_nd""#, r#""batch_dims":1"#, r#""padding""#],
    &[r#""op":"gather_nd""#, r#""output""#, r#""offset""#],
    &[r#""op":"hamming""#, r#""view""#],
    &[r#""op":"hamming_rows""#, r#""view""#],
    &[r#""op":"hamming_pairs""#, r#""view""#],
    &[r#""op":"Add""#, r#""in_place":true"#, r#""view""#],
    &[r#""op":"Multiply""#, r#""number":true"#],
    &[r#""op":"CopyPws""#, r#""exact_nans":true"#],
    &[r#""op":"MatchCondition""#, r#""dtype":"f32""#],
    &[r#""op":"IntXor""#, r#""order""#, r#""steps""#],
];
const REFUSED: &[&[&str]] = &[
    &[r#""error":"index_out_of_bounds""#],
    &[r#""error":"label_out_of_range""#],
    &[r#""error":"shape_mismatch""#],
];

fn main() -> std::io::Result<()> {
    let random = RandomCases { seed: 1, most_elements: 24 };
    let lines: Vec<_> = (0..100_000).map(|index| format!("{}\n", random.case(index))).collect();
    let is_small = |line: &&String| line.len() < 1000 && !line.contains(r#""data":"""#);
    for (name, field, wanted) in
        [("answered", r#""expected":"#, ANSWERED), ("refused", r#""message":"#, REFUSED)]
    {
        let longest_with = |texts: &&[&str]| {
            let has_all =
                |line: &&String| texts.iter().chain([&field]).all(|text| line.contains(text));
            let found = lines.iter().filter(is_small).filter(has_all).take(10);
            found.max_by_key(|line| line.len()).expect("some case has them all").as_str()
        };
        let file: String = wanted.iter().map(longest_with).collect();
        std::fs::write(format!("tests/released/ec0e515/stored/{name}_cases.jsonl"), file)?;
    }
    Ok(())
}
