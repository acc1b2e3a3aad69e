//! Misuses of the shared texture that compile. Each is refused, or does no harm.

use std::rc::Rc;

use pixcl::{
    Error, Interop, Route, SharedTexture, Size, UsageError,
    glutin::{
        api::egl,
        config::{ConfigSurfaceTypes, ConfigTemplateBuilder},
        context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Version},
        prelude::*,
    },
    ocl::{self, flags::CommandQueueProperties},
};

const SIZE: Size = Size::new(3, 2);

/// An interop on an OpenGL context that needs no display.
fn interop() -> Interop {
    let device = egl::device::Device::query_devices().unwrap().next().unwrap();
    let template = ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).build();
    let attributes = ContextAttributesBuilder::new().with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))));
    // SAFETY: no native display or window is passed.
    let context = unsafe {
        let display = egl::display::Display::with_device(&device, None).unwrap();
        let config = display.find_configs(template).unwrap().next().unwrap();
        display.create_context(&config, &attributes.build(None)).unwrap()
    };
    Interop::new(Rc::new(PossiblyCurrentContext::Egl(context.make_current_surfaceless().unwrap()))).unwrap()
}

/// Acquires the next image, and makes it this `red`.
fn paint<'a>(texture: &'a mut SharedTexture, queue: &'a ocl::Queue, red: u8) -> pixcl::Acquired<'a> {
    let acquired = texture.acquire(queue).unwrap();
    let colour = [f32::from(red) / 255.0, 0.0, 0.0, 1.0];
    let none = None::<&ocl::Event>;
    // SAFETY: the image is used before the release, and is not kept.
    let image = unsafe { acquired.image() };
    ocl::core::enqueue_fill_image(queue, image, &colour, [0; 3], [3, 2, 1], none, None::<&mut ocl::Event>, None)
        .unwrap();
    acquired
}

fn presented_red(texture: &mut SharedTexture) -> u8 {
    texture.present().unwrap().pixels().unwrap().get(2, 1).unwrap()[0]
}

pub fn misuses() {
    let interop = interop();
    let queue_in = |context, properties| ocl::Queue::new(context, interop.device(), properties).unwrap();
    let other_context = ocl::Context::builder().devices(interop.device()).build().unwrap();
    let queue = queue_in(interop.context(), None);
    let foreign = queue_in(&other_context, None);
    let unordered = queue_in(interop.context(), Some(CommandQueueProperties::new().out_of_order()));

    let routes: Vec<_> = Route::ALL.into_iter().filter(|&route| interop.test(route).is_ok()).collect();
    assert!(routes.contains(&Route::Readback));
    for (route, in_flight) in routes.into_iter().flat_map(|route| [(route, 1), (route, 3)]) {
        let mut texture = interop.texture_on(route, SIZE, in_flight).unwrap();
        assert!(matches!(texture.present(), Err(Error::Usage(UsageError::NothingToPresent))));
        assert!(matches!(texture.acquire(&foreign), Err(Error::Usage(UsageError::ForeignQueue))));
        assert!(matches!(texture.acquire(&unordered), Err(Error::Usage(UsageError::OutOfOrderQueue))));
        for red in 1..20 {
            for _ in 0..red % 3 {
                std::mem::forget(paint(&mut texture, &queue, 200));
            }
            paint(&mut texture, &queue, red).release().unwrap();
            assert_eq!(presented_red(&mut texture), red, "{route}, {in_flight} in flight");
            if red % 4 == 0 {
                std::mem::forget(paint(&mut texture, &queue, 200));
                assert_eq!(presented_red(&mut texture), red, "a forgotten frame was shown on {route}");
            }
        }
    }
}

#[test]
fn a_wrong_queue_is_refused_and_a_forgotten_image_does_no_harm() {
    misuses();
}
