//! Getting several threads onto one job, from inside a rayon pool or from outside.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rayon::ThreadPool;

use super::board::{Board, Work};

/// A rayon pool, and the board through which outside threads get its help.
pub(crate) struct Workers {
    pub pool: Arc<ThreadPool>,
    board: Arc<Board>,
}

static BOARD_OF_GLOBAL_POOL: LazyLock<Arc<Board>> = LazyLock::new(Arc::default);

impl Workers {
    pub fn new(pool: Arc<ThreadPool>) -> Self {
        Self { pool, board: Arc::default() }
    }
}

/// Whether this thread is one of the `workers`, where `None` is rayon's current pool.
pub(super) fn is_among(workers: Option<&Workers>) -> bool {
    workers.map_or_else(rayon::current_thread_index, |it| it.pool.current_thread_index()).is_some()
}

/// Does `work` on this thread, and on others as they come free, up to `members` in all.
pub(super) fn run(workers: Option<&Workers>, members: usize, work: Work<'_>) {
    if is_among(workers) {
        return fork(0..members, work);
    }
    let board = workers.map_or_else(|| &*BOARD_OF_GLOBAL_POOL, |it| &it.board);
    let hire = |helpers| {
        let board = Arc::clone(board);
        let watch = move || fork(0..helpers, &|_| board.watch());
        match workers {
            Some(workers) => workers.pool.spawn(watch),
            None => rayon::spawn(watch),
        }
    };
    if !board.try_run(members - 1, work, hire) {
        match workers {
            Some(workers) => workers.pool.install(|| fork(0..members, work)),
            None => fork(0..members, work),
        }
    }
}

fn fork(members: Range<usize>, work: Work<'_>) {
    if members.len() == 1 {
        return work(members.start);
    }
    let middle = members.start + members.len() / 2;
    rayon::join(|| fork(members.start..middle, work), || fork(middle..members.end, work));
}
