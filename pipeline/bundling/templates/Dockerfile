FROM python:PYTHON_VERSION-slim
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY PACKAGE PACKAGE
COPY weights weights
COPY bundle.json predict.py serve.py README.md ./
RUN chmod -R a+rX .
USER 65534
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
# Only inside the container is it open on every address. `docker run -p` decides who can reach it.
CMD ["python", "serve.py", "--host", "0.0.0.0"]
