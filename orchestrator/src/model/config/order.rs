//! Orders things that wait for each other.

/// The indices of `waits`, each after those that it lists and otherwise in rising order. If there
/// is no such order, gives a cycle: each index in it waits for the next, and the last for the first.
pub(super) fn prerequisites_first(waits: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        Unseen,
        OnPath,
        Ordered,
    }
    let mut marks = vec![Mark::Unseen; waits.len()];
    let mut order = Vec::with_capacity(waits.len());

    for start in 0..waits.len() {
        if marks[start] != Mark::Unseen {
            continue;
        }
        marks[start] = Mark::OnPath;
        // A stack of our own, since a chain can be longer than the call stack is deep.
        let mut path = vec![(start, waits[start].iter())];
        while let Some((node, remaining)) = path.last_mut() {
            match remaining.next().map(|&next| (next, marks[next])) {
                None => {
                    marks[*node] = Mark::Ordered;
                    order.push(*node);
                    path.pop();
                }
                Some((next, Mark::Unseen)) => {
                    marks[next] = Mark::OnPath;
                    path.push((next, waits[next].iter()));
                }
                Some((next, Mark::OnPath)) => {
                    let nodes = path.iter().map(|(node, _)| *node);
                    return Err(nodes.skip_while(|&node| node != next).collect());
                }
                Some((_, Mark::Ordered)) => {}
            }
        }
    }
    Ok(order)
}
