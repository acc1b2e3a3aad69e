//! Choosing the groups of a launch. Left to itself, a driver takes a size that divides the launch, and on a prime side
//! that is 1.

use crate::{
    Result,
    cl::{Context, Kernel},
};

/// The items of a group, in a launch that has many.
const GROUP: usize = 128;
/// Neighbours in a square branch alike, which suits a GPU. A CPU runs along rows: on rusticl, 16x8 is slower by 40%.
const GPU_ROWS: usize = 8;
const CPU_ROWS: usize = 4;
/// A launch with fewer items than this gets small groups, so that they reach more of a GPU's cores.
const FEW_ITEMS: usize = 1 << 14;
/// GPUs run this many items in step, so a smaller group leaves some idle.
const SMALL_GROUP: usize = 32;

/// The group for a launch of `kernel` over `items`, which will be padded to whole groups.
pub fn choose(context: &Context, kernel: &Kernel, items: [usize; 2]) -> Result<[usize; 2]> {
    let rows = if context.device.is_gpu() { GPU_ROWS } else { CPU_ROWS };
    Ok(within(kernel.largest_group(context)?, rows, items))
}

fn within(largest: usize, rows: usize, [across, down]: [usize; 2]) -> [usize; 2] {
    let wanted = if across * down < FEW_ITEMS { SMALL_GROUP } else { GROUP };
    let count = 1 << wanted.min(largest).max(1).ilog2();
    // A launch that is narrow one way gets groups that are long the other way.
    let height = rows.min(count).min(down.next_power_of_two());
    let width = (count / height).min(across.next_power_of_two());
    [width, (count / width).min(down.next_power_of_two())]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_canvas_gets_tiles_and_a_list_gets_runs() {
        let launches = [[1913, 1069], [2_000_003, 1], [1069, 1], [1, 1], [2, 100_003]];
        assert_eq!(launches.map(|items| within(1024, GPU_ROWS, items)), [[16, 8], [128, 1], [32, 1], [1, 1], [2, 64]]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_group_fits_the_kernel_and_pads_less_than_it_launches(
            largest in 1usize..2000,
            items in [1usize..3000, 1usize..3000],
        ) {
            let group = within(largest, CPU_ROWS, items);
            prop_assert!((1..=largest).contains(&(group[0] * group[1])));
            prop_assert!((0..2).all(|axis| items[axis].next_multiple_of(group[axis]) < 2 * items[axis]));
        }
    }
}
