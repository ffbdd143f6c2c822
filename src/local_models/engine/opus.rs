//! Ogg Opus, which voice notes come in, as the 16 kHz mono samples that Whisper hears.

use std::io::Cursor;

use candle_transformers::models::whisper::SAMPLE_RATE;
use opus_decoder::OpusDecoder;

use crate::error::{Error, Result};

const MOST_MINUTES: usize = 15;

pub fn decode(audio: &[u8]) -> Result<Vec<f32>> {
    let unreadable = || {
        Error::invalid("The recording is damaged or not Ogg Opus, which is all that the local model reads.")
            .hint("Convert it: `ffmpeg -i FILE voice.opus`.")
    };
    let mut packets = ogg::PacketReader::new(Cursor::new(audio));
    let mut next = || packets.read_packet().map_err(|_| unreadable());
    next()?.filter(|header| header.data.starts_with(b"OpusHead")).ok_or_else(unreadable)?;
    let _comments = next()?;
    let mut decoder = OpusDecoder::new(SAMPLE_RATE as u32, 1).map_err(|_| unreadable())?;
    let (mut samples, mut frame) = (Vec::new(), vec![0.0; OpusDecoder::MAX_FRAME_SIZE_48K]);
    while let Some(packet) = next()? {
        let length = decoder.decode_float(&packet.data, &mut frame, false).map_err(|_| unreadable())?;
        samples.extend(&frame[..length]);
        if samples.len() > MOST_MINUTES * 60 * SAMPLE_RATE {
            return Err(Error::refused(format!("The recording is longer than {MOST_MINUTES} minutes."))
                .hint("Split it, or set roles.transcription to a provider's model."));
        }
    }
    Ok(samples)
}
