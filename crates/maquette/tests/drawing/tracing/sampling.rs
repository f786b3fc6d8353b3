//! How samples are taken, and what is done with them.

use super::*;

/// A rough ball on a floor in the studio, which is noisy everywhere.
fn still_life() -> (Scene, View) {
    let things = scene(|data| {
        put(data, square(), matte([0.7, 0.7, 0.7, 1.0]), at([0.0, 0.0, -0.6], 4.0));
        put(data, sphere(), material(&[(Factor::Roughness, &[0.7])]), at([0.0; 3], 0.6));
    });
    let mut view = small([1.0, 1.0, 5.0], 1.2).with_environment(Environment::studio());
    view.size = [24; 2];
    (things, view)
}

fn finished(renderer: &mut Renderer, scene: &Scene, view: &View, options: &TraceOptions) -> Tracing {
    let mut tracing = renderer.start_tracing(&[Figure::new(&Pose::rest(scene))], view, options).unwrap();
    while !tracing.is_finished() {
        let before = tracing.progress();
        tracing.advance().unwrap();
        assert!(tracing.progress() >= before);
    }
    assert_eq!(tracing.progress(), 1.0);
    tracing
}

#[test]
fn error_falls_at_least_as_the_root_of_the_samples_and_the_denoiser_lowers_it() {
    let (things, view) = still_life();
    on_tracer(|renderer| {
        let mut other = raw(2048);
        other.seed = 1;
        let truth = trace(renderer, &things, &view, &other);
        let errors = [4, 16, 64].map(|samples| error(&trace(renderer, &things, &view, &raw(samples)), &truth));
        // Evenly spread samples do better than chance, but not better than one over their number.
        assert!(errors.windows(2).all(|pair| (1.9..4.0).contains(&(pair[0] / pair[1]))), "{errors:?}");
        let mut options = raw(4);
        options.denoise = true;
        let denoised = trace(renderer, &things, &view, &options);
        assert!(error(&denoised, &truth) < 0.75 * errors[0], "{} of {errors:?}", error(&denoised, &truth));
        assert_near(mean(&denoised), mean(&truth), 0.02, "the brightness");
    });
}

#[test]
fn the_same_seed_gives_the_same_picture() {
    let (things, view) = still_life();
    on_tracer(|renderer| {
        let mut options = TraceOptions::default();
        let first = trace(renderer, &things, &view, &options);
        assert!(first.rgba == trace(renderer, &things, &view, &options).rgba);
        options.seed = 7;
        assert!(first.rgba != trace(renderer, &things, &view, &options).rgba);
    });
}

#[test]
fn sampling_ends_at_a_noise_a_count_or_a_time() {
    let (things, view) = still_life();
    on_tracer(|renderer| {
        let mut samples = |view: &View, noise, samples, seconds| {
            let mut options = TraceOptions::default();
            (options.noise, options.samples, options.seconds) = (noise, samples, seconds);
            finished(renderer, &things, view, &options).samples()
        };
        let (coarse, fine) = (samples(&view, Some(0.02), None, None), samples(&view, Some(0.01), None, None));
        assert!((2.5..5.0).contains(&(fine / coarse)), "{coarse} and {fine}");
        assert_eq!(samples(&view, None, Some(21), None), 21.0);
        assert_eq!(samples(&view, Some(1e-4), Some(21), None), 21.0);
        assert_eq!(samples(&view, None, Some(1000), Some(1e-9)), 8.0, "every pixel is sampled once");
        let empty = view.clone().seen_from(Viewpoint::look_at([0.0, 0.0, 5.0], [0.0, 0.0, 9.0], 0.5));
        assert_eq!(samples(&empty, None, None, None), 8.0, "the background has no noise");
    });
}

#[test]
fn a_callback_cancels_a_picture_and_a_size_that_does_not_fit_is_refused() {
    let (things, mut view) = still_life();
    let pose = Pose::rest(&things);
    on_tracer(|renderer| {
        let mut fails = |view: &View| {
            renderer.trace(&[Figure::new(&pose)], view, &raw(65536), |_| ControlFlow::Break(())).unwrap_err()
        };
        assert_eq!(fails(&view).code(), Some(codes::CANCELLED));
        view.size = [60000; 2];
        assert_eq!(fails(&view).code(), Some(codes::PICTURE_SIZE_UNSUPPORTED));
    });
}
