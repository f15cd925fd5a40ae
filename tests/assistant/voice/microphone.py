"""A Chromium whose microphone plays speech made by espeak-ng, and ways to check what it sent."""

import subprocess
import wave

import numpy as np

RATE = 16_000
FRAMES = 100  # loudness readings a second

# Lets a test see the microphones opened and the sounds played, without changing either.
SPY = """
window.tracks = [];
window.played = [];
const open = MediaDevices.prototype.getUserMedia;
MediaDevices.prototype.getUserMedia = async function (wanted) {
  await window.permissionPrompt;
  const stream = await open.call(this, wanted);
  tracks.push(...stream.getTracks());
  return stream;
};
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function () {
  const sound = { seconds: Math.round(this.buffer.duration * 10) / 10, at: Date.now() };
  this.addEventListener("ended", () => (sound.ended = true));
  played.push(sound);
  start.call(this);
};
"""


def decode(clip):
    """A file's samples. Fails unless the file is valid alone."""
    command = f"ffmpeg -v error -i - -f s16le -ac 1 -ar {RATE} -".split()
    output = subprocess.run(command, input=clip, capture_output=True, check=True).stdout
    return np.frombuffer(output, np.int16)


def recording(path, *script):
    """Write a WAV file from texts to say and seconds to pause, and return its samples."""
    samples = np.concatenate([_sound(item) for item in script])
    with wave.open(str(path), "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
        wav.writeframes(samples.tobytes())
    return samples


def hearing(path):
    """Chromium's arguments for a microphone that plays this file, from its start at each use."""
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={path}"]


def place(clip, source):
    """From which second to which of `source` a clip runs, found by matching their loudness."""
    part, whole = _loudness(decode(clip)), np.pad(_loudness(source), FRAMES)
    windows = np.lib.stride_tricks.sliding_window_view(whole, len(part))
    likeness = [np.corrcoef(window, part)[0, 1] if window.std() else 0 for window in windows]
    assert max(likeness) > 0.6, "the clip is not a part of the recording"
    start = np.argmax(likeness) / FRAMES - 1
    return start, start + len(part) / FRAMES


def _sound(item):
    if not isinstance(item, str):
        return np.zeros(int(item * RATE), np.int16)
    return decode(subprocess.check_output(["espeak-ng", "-z", "--stdout", item]))


def _loudness(samples):
    size = RATE // FRAMES
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return np.sqrt(frames.std(axis=1))
