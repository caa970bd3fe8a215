use kernel_core::parallel;
use proptest::prelude::*;

use crate::support::{on_threads, seeded};

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn shared_work_gives_what_a_loop_gives(
        count in 0..200_usize, size in 1..9_usize, together in 1..9_usize, threads in 1..4_usize,
    ) {
        on_threads(threads, || {
            let mut chunks = vec![usize::MAX; count];
            parallel::chunks(&mut chunks, (size, together), |index, chunk| chunk.fill(index));
            assert_eq!(chunks, Vec::from_iter((0..count).map(|at| at / size)));
            assert_eq!(parallel::map(0..count, |at| at / size), chunks);

            let job = |at: usize| if at % 50 == 49 { Err(at) } else { Ok(at) };
            assert_eq!(parallel::try_map(0..count, job), (0..count).map(job).collect());
        });
    }
}
