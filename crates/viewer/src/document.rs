//! What all of Seaway's pages share: their colours, and a policy that allows no request.

/// A page in one file.
pub struct Document<'a> {
    /// The elements that it starts with.
    pub body: &'a str,
    /// Its own styles.
    pub style: &'a str,
    /// What draws the data.
    pub script: &'a str,
    /// The content of the element `data`. All that comes from the user belongs here.
    pub data: serde_json::Value,
}

impl Document<'_> {
    /// The whole file.
    pub fn html(&self) -> String {
        format!(
            include_str!("../page/frame.html"),
            theme = include_str!("../page/theme.css"),
            body = self.body,
            style = self.style,
            script = self.script,
            // Without a `<`, no text of the user's can end the element that it stands in.
            data = self.data.to_string().replace('<', "\\u003c"),
        )
    }
}
