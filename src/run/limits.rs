//! Refusing what a device can't hold or launch before anything is allocated, since some drivers only fail later.

use super::memory;
use crate::{
    Diagnostic, Size,
    cl::{Context, Device, Image},
    sketch::plan::{Binding, Pass, Plan, Shape},
};

pub fn check(context: &Context, plan: &Plan, canvas: Size) -> Result<(), Diagnostic> {
    Image::check_size(context, canvas).map_err(|error| plan.size_place.error(error))?;
    check_memory(context, plan, canvas)?;
    for pass in &plan.passes {
        if let Some(problem) = launch_problem(&context.device, pass, canvas) {
            return Err(pass.place.error(format!("`{}` {problem}", pass.name)));
        }
    }
    Ok(())
}

fn check_memory(context: &Context, plan: &Plan, canvas: Size) -> Result<(), Diagnostic> {
    let device = &context.device;
    let mut total = 4 * canvas.area() as u64;
    for resource in &plan.resources {
        if let Shape::Image { size: Some(size), .. } = resource.shape {
            Image::check_size(context, size).map_err(|error| resource.place.error(error))?;
        }
        let bytes = memory::footprint(resource, canvas) as u64;
        let copies = 1 + u64::from(resource.has_previous);
        total = total.saturating_add(bytes.saturating_mul(copies));
        for (needed, limit, how) in
            [(bytes, device.max_allocation(), "in one piece"), (total, device.memory(), "in all")]
        {
            if needed > limit {
                let name = &resource.name;
                let message =
                    format!("`{name}` needs {} MiB {how}, and {} has {}", needed >> 20, device.name, limit >> 20);
                return Err(resource.place.error(message));
            }
        }
    }
    Ok(())
}

fn launch_problem(device: &Device, pass: &Pass, canvas: Size) -> Option<String> {
    let local_bytes = |binding: &Binding| if let Binding::Local(bytes) = *binding { bytes as u64 } else { 0 };
    let local: u64 = pass.bindings.iter().map(|(_, binding)| local_bytes(binding)).sum();
    if local > device.local_memory() {
        return Some(format!("needs {local} bytes of local memory, and the device has {}", device.local_memory()));
    }
    let [x, y] = pass.group?;
    if (x * y) as u64 > device.max_group() {
        return Some(format!("has groups of {x}x{y}, and the device's limit is {}", device.max_group()));
    }
    let [across, down] = pass.items.on(canvas);
    let is_divided = across % x == 0 && down % y == 0;
    let remedy = "a kernel that looks inside its group needs that, so change `size`, `items` or `local`";
    (!is_divided && !pass.is_guarded)
        .then(|| format!("has {across}x{down} items, which groups of {x}x{y} don't divide: {remedy}"))
}
