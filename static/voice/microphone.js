// The microphone, and clips recorded from it.

const TYPES = ["audio/webm;codecs=opus", "audio/ogg;codecs=opus", "audio/mp4"];

/** @returns {Promise<MediaStream>} or rejects with the key of the string that explains why */
export async function openMicrophone() {
  if (!isSecureContext) throw "micInsecure";
  try {
    const audio = { channelCount: 1, echoCancellation: true };
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    throw error.name === "NotAllowedError" ? "micDenied" : "micMissing";
  }
}

/** @param {MediaStream} stream */
export const release = (stream) => stream.getTracks().forEach((track) => track.stop());

/** Start a clip. @returns {() => Promise<{mime: string, data: string}>} ends it */
export function record(stream, audioBitsPerSecond) {
  const mimeType = TYPES.find((type) => MediaRecorder.isTypeSupported(type));
  const recorder = new MediaRecorder(stream, { mimeType, audioBitsPerSecond });
  const reader = new FileReader();
  const clip = new Promise((resolve) => {
    reader.onload = () => resolve({ mime: mimeType, data: reader.result.split(",").pop() });
  });
  recorder.ondataavailable = ({ data }) => reader.readAsDataURL(data);
  recorder.start();
  return () => {
    recorder.stop();
    return clip;
  };
}
