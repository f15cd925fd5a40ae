// Draws the API reference. "Try it out" works with the reader's session, or with a token.
const domNode = document.querySelector("#reference");

SwaggerUIBundle({
  domNode,
  url: document.querySelector("link[rel=service-desc]").href,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = domNode.dataset.csrf;
    return request;
  },
});
