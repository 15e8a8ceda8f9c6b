//! A model on loopback that makes the calls of a script, one a turn, and keeps what it is told.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use crate::wire::{ToolCall, Turn, WIRES, items};

/// In a script: the model ends its turn here, and goes on only if weave sends it back.
pub const PAUSE: ToolCall = ToolCall { name: "", input: Value::Null };
pub const SENT_BACK: &str = "WARD: the turn cannot end yet.";

/// All that a harness sent to the model.
#[derive(Debug, Clone, Default)]
pub struct Heard {
    /// The body of every request, titles and summaries included.
    pub bodies: Vec<String>,
    /// The first request of the conversation itself.
    pub opening: String,
    /// The result of each call of the script, as JSON text.
    pub results: Vec<String>,
}

pub struct Model {
    pub url: String,
    script: Vec<ToolCall>,
    heard: Mutex<Heard>,
}

impl Model {
    /// Serves until the test program ends.
    pub fn start(script: Vec<ToolCall>) -> Arc<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let model = Arc::new(Self { url, script, heard: Mutex::default() });
        let server = Arc::clone(&model);
        thread::spawn(move || {
            // A thread each, because some clients open a connection early and leave it idle.
            for stream in listener.incoming().flatten() {
                let server = Arc::clone(&server);
                thread::spawn(move || server.serve(&stream));
            }
        });
        model
    }

    pub fn heard(&self) -> Heard {
        self.heard.lock().unwrap().clone()
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let (path, body) = read_request(stream)?;
        let (status, reply) = match self.answer(&path, body) {
            Some(events) => ("200 OK", events),
            None => ("404 Not Found", String::new()),
        };
        let length = reply.len();
        let head = "Content-Type: text/event-stream\r\nConnection: close";
        write!(stream, "HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {length}\r\n\r\n{reply}")
    }

    /// The place in the script is the number of results in the request, so a retry or a request
    /// on the side cannot shift it.
    fn answer(&self, path: &str, body: String) -> Option<String> {
        let mut heard = self.heard.lock().unwrap();
        heard.bodies.push(body.clone());
        let wire = WIRES.iter().find(|wire| path.ends_with(wire.path))?;
        let request: Value = serde_json::from_str(&body).ok()?;
        let mut call = None;
        // Only the conversation itself offers tools.
        if items(&request, "tools").next().is_some() {
            let results = (wire.results)(&request);
            let is_sent_back = body.contains(SENT_BACK);
            let reached = self.script.iter().take_while(|it| is_sent_back || it.name != PAUSE.name);
            call = reached.filter(|it| it.name != PAUSE.name).nth(results.len());
            if heard.opening.is_empty() {
                heard.opening = body;
            }
            if results.len() > heard.results.len() {
                heard.results = results.iter().map(ToString::to_string).collect();
            }
        }
        let turn = Turn { id: format!("turn_{}", heard.bodies.len()), call };
        Some((wire.events)(&turn).iter().map(frame).collect())
    }
}

fn frame(event: &Value) -> String {
    match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    }
}

/// The path, without its query, and the body.
fn read_request(stream: &TcpStream) -> io::Result<(String, String)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    let length = head.iter().find_map(|line| {
        line.to_ascii_lowercase().strip_prefix("content-length:")?.trim().parse().ok()
    });
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;
    Ok((path.to_owned(), body))
}
