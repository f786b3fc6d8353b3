//! The page's calls to the library's [`Player`](maquette::Player). Times here start at the start of the clip.

use maquette::Id;

use crate::stage::Stage;

fn clip_start(stage: &Stage) -> f32 {
    stage.player.clip().map_or(0.0, |clip| stage.pose.scene()[clip].start)
}

/// Fades to the start of `clip`, or to the rest pose if there is none of that index.
#[unsafe(no_mangle)]
extern "C" fn choose(stage: &mut Stage, clip: usize, fade_seconds: f32, speed: f32) {
    stage.player.speed = speed;
    stage.player.choose((clip < stage.pose.scene().clips.len()).then(|| Id::new(clip)), fade_seconds);
    stage.framing = None;
}

#[unsafe(no_mangle)]
extern "C" fn play(stage: &mut Stage, speed: f32, loops: bool) {
    (stage.player.speed, stage.player.loops) = (speed, loops);
    stage.player.play();
}

#[unsafe(no_mangle)]
extern "C" fn pause(stage: &mut Stage) {
    stage.player.pause();
}

#[unsafe(no_mangle)]
extern "C" fn seek(stage: &mut Stage, seconds: f32) {
    stage.player.seek(clip_start(stage) + seconds);
}

/// Poses the model `seconds` later, and returns the playback time.
#[unsafe(no_mangle)]
extern "C" fn advance(stage: &mut Stage, seconds: f32, speed: f32) -> f32 {
    stage.player.speed = speed;
    stage.player.advance(seconds, &mut stage.pose);
    stage.player.time().unwrap_or(0.0) - clip_start(stage)
}

#[unsafe(no_mangle)]
extern "C" fn is_playing(stage: &Stage) -> bool {
    stage.player.is_playing()
}

#[unsafe(no_mangle)]
extern "C" fn is_moving(stage: &Stage) -> bool {
    stage.player.is_moving()
}
